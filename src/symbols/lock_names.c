// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/lock_names.h"

#include "util/text.h"

#include <ctype.h>

/* The locks of system libraries. A member is nullptr where there is none, or it says too little. */
static const struct lock_family {
	const char *type;
	const char *prefix; /* of the functions that work on it */
	const char *word;   /* in the functions that sleep on it, and take it as first argument */
} families[] = {
	{ "pthread_mutex_t", "pthread_mutex", "mutex" },
	{ "pthread_rwlock_t", "pthread_rwlock", "rwlock" },
	{ "pthread_spinlock_t", "pthread_spin", nullptr },
	{ "pthread_cond_t", "pthread_cond", "cond" },
	{ "pthread_barrier_t", "pthread_barrier", "barrier" },
	{ "sem_t", "sem_", "sem_" },
	{ "mtx_t", nullptr, "mtx_" },
	{ "cnd_t", nullptr, "cnd_" },
	{ "omp_lock_t", nullptr, nullptr },
	/* Go. */
	{ "sync.Mutex", nullptr, nullptr },
	{ "sync.RWMutex", nullptr, nullptr },
	{ "sync.WaitGroup", nullptr, nullptr },
	{ "runtime.mutex", nullptr, nullptr },
	/* The insides of glibc. */
	{ nullptr, "lll_", nullptr },
	{ nullptr, "new_sem_", nullptr },
	{ nullptr, "condvar_", nullptr },
};

bool is_lock_name(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(families); i++)
		if (families[i].type && equal(name, families[i].type))
			return true;
	return false;
}

bool is_library_lock_name(const char *name)
{
	static const char *const names[] = {
		"mutex",
		"recursive_mutex",
		"timed_mutex",
		"shared_mutex",
		"shared_timed_mutex",
		"condition_variable",
		"Mutex",
		"RwLock",
		"Condvar",
		"RawMutex",
		"RawRwLock",
		nullptr,
	};

	return is_one_of(name, names);
}

bool takes_lock_first(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].word && strstr(function, families[i].word))
			return true;
	return false;
}

static bool works_on_library_lock(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].prefix && starts_with(function, families[i].prefix))
			return true;
	return false;
}

/* Copies the next word of a name such as "spin_lock" or "RWMutex.RLock", in lower case. */
static const char *next_word(const char *at, char *word, size_t size)
{
	size_t length = 0;

	while (*at && !isalpha((u8)*at))
		at++;
	while (isalpha((u8)*at) && !(length && isupper((u8)*at) && islower((u8)at[-1]))) {
		if (length + 1 < size)
			word[length++] = (char)tolower((u8)*at);
		at++;
	}
	word[length] = '\0';
	return length ? at : nullptr;
}

/* "ns::Type<Mutex>::method(args)" is about `method`: its class and arguments say nothing. */
static char *own_name(const char *function)
{
	char *name = allocate(strlen(function) + 1, 1), *end = name;
	int depth = 0;

	for (const char *at = function; *at; at++) {
		if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at))
			depth -= depth > 0;
		else if (!depth && (*at == ':' || (*at == '.' && isupper((u8)at[1])) ||
				    (*at == '.' && at > function && at[-1] == ')')))
			end = name;
		else if (!depth)
			*end++ = *at;
	}
	*end = '\0';
	return name;
}

enum lock_role lock_role_of_function(const char *function)
{
	static const char *const releasing[] = { "unlock", "runlock", "spinunlock", nullptr };
	static const char *const taking[] = { "lock",	   "trylock",  "timedlock", "clocklock",
					      "rdlock",	   "wrlock",   "rlock",	    "tryrdlock",
					      "trywrlock", "spinlock", "lwlock",    nullptr };
	/* Words that may stand beside those in the name of a lock's own function. */
	static const char *const fillers[] = {
		"spin",	     "ticket",	"mutex",   "rw",	"raw",	"try",
		"read",	     "write",	"shared",  "exclusive", "slow", "fast",
		"contended", "acquire", "release", "take",	"my",	"do",
		"tas",	     "ttas",	"mcs",	   "futex",	"lw",	"s",
		"rwlock",    "part",	"isra",	   "constprop", nullptr
	};

	if (!is_set(function))
		return LOCK_UNKNOWN;

	AUTO_FREE char *name = own_name(function);
	const char *bare = name + strspn(name, "_");
	bool takes = false, releases = false, gives_up = false, foreign = false;
	char word[16];

	if (starts_with(bare, "GI_"))
		bare += strlen("GI") + strspn(bare + strlen("GI"), "_");
	for (const char *at = bare; (at = next_word(at, word, sizeof(word)));) {
		bool taken = is_one_of(word, taking), released = is_one_of(word, releasing);

		takes |= taken;
		releases |= released;
		gives_up |= equal(word, "release");
		foreign |= !taken && !released && !is_one_of(word, fillers);
	}
	if (works_on_library_lock(bare))
		return releases ? LOCK_RELEASING : LOCK_TAKING;
	if (foreign || !(takes || releases))
		return LOCK_UNRELATED;
	return releases || gives_up ? LOCK_RELEASING : LOCK_TAKING;
}
