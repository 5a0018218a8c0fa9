// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded by `record --heap`. It passes every request unchanged to the real allocator and notes
 * the result elsewhere. It has no thread-local data, since glibc would keep track of that in the
 * program's heap.
 */
#include "../core/preloaded.h"
#include "shadow.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

uint64_t memc2c_heap_directory[SHADOW_SLOTS];

/*
 * A sanitizer that has its own allocator defines this. It allocates before it is ready for the
 * calls that we make, and judges each allocation by its caller. So we only jump to it, in a tail
 * call, which leaves no frame of ours on the stack.
 */
extern int sanitizer_allocator(const void *) __asm__("__sanitizer_get_ownership")
	__attribute__((weak));

static __attribute__((noinline)) uint64_t add_leaf(uint64_t *slot, uint64_t tag)
{
	const size_t size = sizeof(union shadow_entry) << SHADOW_LEAF_BITS;
	int saved_errno = errno;
	void *leaf = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint64_t found = 0, ours = (uintptr_t)leaf >> SHADOW_PAGE_BITS << SHADOW_TAG_BITS | tag;

	errno = saved_errno;
	if (leaf == MAP_FAILED)
		return 0;
	if (__atomic_compare_exchange_n(slot, &found, ours, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return ours;
	munmap(leaf, size);
	return found;
}

static inline union shadow_entry *find_entry(enum shadow_array array, uint64_t address, bool create)
{
	uint64_t index = address >> shadow_shift(array), tag = shadow_tag(array, index);

	for (unsigned probe = 0; probe < SHADOW_MAX_PROBES; probe++) {
		uint64_t *slot = &memc2c_heap_directory[shadow_slot(tag, probe)];
		uint64_t value = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (!value && !(create && (value = add_leaf(slot, tag))))
			break;

		uint64_t entry = shadow_entry_address(value, tag, index);

		if (entry)
			return (union shadow_entry *)(uintptr_t)entry;
	}
	return NULL;
}

static inline uint32_t milliseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return (uint32_t)time.tv_sec * 1000 + (uint32_t)time.tv_nsec / 1000000;
}

static inline void *note_birth(void *object, size_t size, uint64_t site)
{
	uint64_t start = (uintptr_t)object;
	union shadow_entry *entry = object && !sanitizer_allocator
					    ? find_entry(shadow_start_array(start), start, true)
					    : NULL;

	if (!entry)
		return object;
	*entry = (union shadow_entry){ .site_and_size = site | shadow_size_code(size)
								       << SHADOW_SITE_BITS,
				       .born = milliseconds() };
	if (size >> SHADOW_PAGE_BITS &&
	    (entry = find_entry(size >> shadow_shift(SHADOW_MEGABYTES) ? SHADOW_MEGABYTES
								       : SHADOW_PAGES,
				start, true)))
		*entry = (union shadow_entry){ .start = start, .size = size };
	return object;
}

static inline union shadow_entry *note_death(void *object)
{
	uint64_t start = (uintptr_t)object;
	union shadow_entry *entry =
		object ? find_entry(shadow_start_array(start), start, false) : NULL;

	if (entry)
		entry->died = milliseconds() | 1;
	return entry;
}

static void (*next_free)(void *);

/*
 * dlsym() frees the message that an earlier failure left. So free() is looked up along with the
 * first allocator, when there can be no such message: later, it would call itself without end.
 */
static __attribute__((noinline)) void *find_next(const char *name)
{
	if (!__atomic_load_n(&next_free, __ATOMIC_RELAXED))
		__atomic_store_n(&next_free, dlsym(RTLD_NEXT, "free"), __ATOMIC_RELAXED);
	return dlsym(RTLD_NEXT, name);
}

/* The definition that we hide, found at the first call. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static typeof(&(name)) next_;                                                      \
		if (__builtin_expect(!__atomic_load_n(&next_, __ATOMIC_RELAXED), 0))               \
			__atomic_store_n(&next_, (typeof(next_))find_next(#name),                  \
					 __ATOMIC_RELAXED);                                        \
		next_;                                                                             \
	})

#define ALLOCATOR(name, size, parameters, ...)                                                     \
	void *name parameters                                                                      \
	{                                                                                          \
		if (sanitizer_allocator)                                                           \
			return NEXT(name)(__VA_ARGS__);                                            \
		return note_birth(NEXT(name)(__VA_ARGS__), size, CALLER);                          \
	}

ALLOCATOR(malloc, size, (size_t size), size)
ALLOCATOR(calloc, (nmemb * size), (size_t nmemb, size_t size), nmemb, size)
ALLOCATOR(aligned_alloc, size, (size_t alignment, size_t size), alignment, size)
ALLOCATOR(memalign, size, (size_t alignment, size_t size), alignment, size)
ALLOCATOR(valloc, size, (size_t size), size)

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	if (sanitizer_allocator)
		return NEXT(posix_memalign)(memptr, alignment, size);

	int failure = NEXT(posix_memalign)(memptr, alignment, size);

	if (!failure)
		note_birth(*memptr, size, CALLER);
	return failure;
}

void *realloc(void *ptr, size_t size)
{
	if (sanitizer_allocator)
		return NEXT(realloc)(ptr, size);

	/* First, because afterwards another thread may own the old place. */
	union shadow_entry *old = note_death(ptr);
	void *moved = NEXT(realloc)(ptr, size);

	if (!moved && size && old)
		old->died = 0;
	return note_birth(moved, size, CALLER);
}

void free(void *ptr)
{
	note_death(ptr);
	if (!__atomic_load_n(&next_free, __ATOMIC_RELAXED))
		find_next("free");
	next_free(ptr);
}

/*
 * C++'s operators, so that the site is the `new` expression. A C++ library that a C program loaded
 * with dlopen() is out of RTLD_NEXT's sight; its operators would do what these fallbacks do.
 */
static void *hidden_new(const char *name, size_t size, size_t alignment)
{
	void *object = alignment ? NEXT(memalign)(alignment, size) : NEXT(malloc)(size);

	if (object)
		return object;

	void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD)
				?: dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *(*throwing)(size_t, size_t) = library ? dlsym(library, name) : NULL;

	if (!throwing)
		abort();
	return throwing(size, alignment);
}

#define NEXT_OPERATOR(name)                                                                        \
	({                                                                                         \
		static bool absent_;                                                               \
		typeof(&(name)) found_ = absent_ ? NULL : NEXT(name);                              \
		if (!found_)                                                                       \
			absent_ = true;                                                            \
		found_;                                                                            \
	})

#define OPERATOR_NEW(name, alignment, parameters, ...)                                             \
	void *name parameters                                                                      \
	{                                                                                          \
		typeof(&(name)) next = NEXT_OPERATOR(name);                                        \
		if (sanitizer_allocator && next)                                                   \
			return next(__VA_ARGS__);                                                  \
		return note_birth(next ? next(__VA_ARGS__) : hidden_new(#name, size, alignment),   \
				  size, CALLER);                                                   \
	}

#define OPERATOR_DELETE(name, parameters, ...)                                                     \
	void name parameters                                                                       \
	{                                                                                          \
		typeof(&(name)) next = NEXT_OPERATOR(name);                                        \
		note_death(object);                                                                \
		next ? next(__VA_ARGS__) : free(object);                                           \
	}

#if SIZE_MAX == UINT64_MAX
OPERATOR_NEW(_Znwm, 0, (size_t size), size)
OPERATOR_NEW(_Znam, 0, (size_t size), size)
OPERATOR_NEW(_ZnwmSt11align_val_t, alignment, (size_t size, size_t alignment), size, alignment)
OPERATOR_NEW(_ZnamSt11align_val_t, alignment, (size_t size, size_t alignment), size, alignment)
OPERATOR_DELETE(_ZdlPv, (void *object), object)
OPERATOR_DELETE(_ZdaPv, (void *object), object)
OPERATOR_DELETE(_ZdlPvm, (void *object, size_t size), object, size)
#endif
