// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/idioms.h"

#include <fnmatch.h>

static const struct idiom idioms[] = {
	{
		.keyword = "shared-ptr",
		.begins = { "std::_Sp_counted_base<*>::_M_add_ref*", "std::*::__add_shared",
			    "boost::detail::sp_counted_base::add_ref*" },
		.continues = { "std::_Sp_counted_base<*>::_M_release*", "std::*::__release_shared",
			       "boost::detail::sp_counted_base::release" },
		.noun = "shared_ptr count",
		.advice = "A shared_ptr is copied{site}, and every copy writes its count. Pass or "
			  "return a const reference instead, or keep one copy for each thread "
			  "outside the loop.",
	},
	{
		.keyword = "arc",
		.begins = { "<alloc::sync::Arc<*> as core::clone::Clone>::clone*" },
		.continues = { "<alloc::sync::Arc<*> as core::ops::drop::Drop>::drop*" },
		.only_atomics = true,
		.noun = "Arc count",
		.advice =
			"An Arc is cloned{site}, and every clone writes its count. Borrow it with "
			"`&` instead, or clone it once for each thread outside the loop.",
	},
	{
		.keyword = "read-lock",
		.begins = { "*pthread_rwlock_*rdlock*", "*::*RwLock*::read", "*::lock_shared",
			    "sync.(\\*RWMutex).RLock" },
		.continues = { "*::*RwLock*::read_*", "*::unlock_shared",
			       "sync.(\\*RWMutex).RUnlock" },
		.is_lock = true,
		.advice =
			"The threads lock {names} only to read{site}, but every reader writes to the lock. "
			"Read without it: give each thread a copy of the data, or publish "
			"snapshots that never change. Failing that, take it once for many reads.",
	},
	{
		/* Listed so that a lock with many writers is not taken for the one above. */
		.keyword = "write-lock",
		.begins = { "*pthread_rwlock_*wrlock*", "*::*RwLock*::write", "*::lock_exclusive",
			    "sync.(\\*RWMutex).Lock" },
	},
	{
		.keyword = "channel",
		.begins = { "runtime.chansend*", "*std::sync::mpmc::*::send*",
			    "*crossbeam_channel::*::send*" },
		.continues = { "runtime.chanrecv*", "runtime.selectgo", "*std::sync::mpmc::*",
			       "*crossbeam_channel::*" },
		.noun = "channel",
		.advice = "Every message that is sent{site} writes the channel's own state. Send "
			  "a batch of items in each message, or give each sender its own channel.",
	},
	{
		.keyword = "go-map",
		.begins = { "runtime.mapassign*", "runtime.mapdelete*" },
		.continues = { "runtime.mapaccess*", "internal/runtime/maps.*" },
		.noun = "map",
		.advice = "The threads meet inside a map{site}. Give each goroutine a map that it "
			  "makes itself, and merge them when needed; or split it by key.",
	},
	{
		.keyword = "malloc",
		.begins = { "malloc", "calloc", "realloc", "_int_malloc", "*__libc_malloc",
			    "operator new*" },
		.continues = { "free", "cfree", "_int_free*", "*__libc_free", "operator delete*" },
		.noun = "malloc's bookkeeping",
		.advice =
			"Memory is allocated or freed{site} in an arena that other threads use "
			"too. Reuse objects, and free each on the thread that allocated it. Leave "
			"MALLOC_ARENA_MAX unset, or link with jemalloc, mimalloc or tcmalloc.",
	},
	{
		.keyword = "python-reference",
		.begins = { "*Py_*INCREF*", "_Py*Inc[Rr]ef*", "_Py_TryXGetRef" },
		.continues = { "*Py_*DECREF*", "_Py*Dec[Rr]ef*" },
		.advice =
			"The threads use the same Python objects, and every use writes the "
			"object's reference count. Give each thread its own copy of what it reads "
			"in its loop, made on that thread, as with "
			"`pickle.loads(pickle.dumps(shared))`.",
	},
	{
		.keyword = "dynamic-schedule",
		.begins = { "GOMP_loop_*dynamic_next", "gomp_*dynamic_next*",
			    "__kmpc_dispatch_next*" },
		.noun = "OpenMP loop counter",
		.advice =
			"The loop{site} hands out its iterations from one counter. Hand out more "
			"at a time, as with `schedule(dynamic, 1024)`, or use `schedule(static)`.",
	},
	{
		.keyword = "barrier",
		.begins = { "gomp_*barrier_wait*", "__kmp*barrier*", "*pthread_barrier_wait*",
			    "std::barrier<*", "std::__tree_barrier*" },
		.noun = "barrier",
		.advice =
			"The threads meet at a barrier{site} very often, and each arrival writes to it. "
			"Do more work between barriers, and drop those that the data does not need.",
	},
	{
		.keyword = "random",
		.begins = { "rand", "random", "__random", "math/rand.(\\*lockedSource).*" },
		.advice = "Random numbers are drawn{site} from a generator that all threads share. "
			  "Give each thread its own: rand_r() in C, or rand.New() in Go.",
	},
};

/* fnmatch() first converts both to wide characters, so the plain start is compared before. */
static bool matches(const char *pattern, const char *function)
{
	return strncmp(pattern, function, strcspn(pattern, "*?[\\")) == 0 &&
	       fnmatch(pattern, function, 0) == 0;
}

static bool matches_any(const char *const *patterns, const char *function)
{
	for (size_t i = 0; i < MAX_IDIOM_PATTERNS && patterns[i]; i++)
		if (matches(patterns[i], function))
			return true;
	return false;
}

const struct idiom *idiom_of_function(const char *function, bool atomic, bool *begins)
{
	for (const struct idiom *idiom = idioms; idiom < idioms + ARRAY_SIZE(idioms); idiom++) {
		if (idiom->only_atomics && !atomic)
			continue;
		*begins = matches_any(idiom->begins, function);
		if (*begins || matches_any(idiom->continues, function))
			return idiom;
	}
	return nullptr;
}
