// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded by `record --heap`. It passes every request unchanged to the real allocator and notes
 * the result elsewhere. It has no thread-local data, since glibc would keep track of that in the
 * program's heap.
 */
#include "inject/preloaded.h"
#include "shadow.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
	MAX_KIND_PROBES = 32
};

struct shadow_root memc2c_heap;

/*
 * A sanitizer that has its own allocator defines this. It allocates before it is ready for the
 * calls that we make, and judges each allocation by its caller. So we only jump to it, in a tail
 * call, which leaves no frame of ours on the stack.
 */
extern int sanitizer_allocator(const void *) __asm__("__sanitizer_get_ownership")
	__attribute__((weak));

static __attribute__((noinline)) uint64_t add_leaf(uint64_t *slot, enum shadow_array array,
						   uint64_t tag)
{
	const size_t size = (size_t)shadow_arrays[array].entry_size << SHADOW_LEAF_BITS;
	int saved_errno = errno;
	void *leaf = mmap(nullptr, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint64_t found = 0, ours = (uintptr_t)leaf >> SHADOW_PAGE_BITS << SHADOW_TAG_BITS | tag;

	/* Most of a leaf may never be used. */
	if (leaf != MAP_FAILED)
		madvise(leaf, size, MADV_NOHUGEPAGE);
	errno = saved_errno;
	if (leaf == MAP_FAILED)
		return 0;
	if (__atomic_compare_exchange_n(slot, &found, ours, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return ours;
	munmap(leaf, size);
	return found;
}

static ALWAYS_INLINE void *find_entry(enum shadow_array array, uint64_t address, bool create)
{
	uint64_t tag = shadow_tag(array, address);

	for (unsigned probe = 0; probe < SHADOW_MAX_PROBES; probe++) {
		uint64_t *slot = &memc2c_heap.directory[shadow_slot(tag, probe)];
		uint64_t value = __atomic_load_n(slot, __ATOMIC_ACQUIRE);

		if (!value && create)
			value = add_leaf(slot, array, tag);
		if (!value)
			break;

		uint64_t entry = shadow_entry(value, array, address);

		if (entry)
			return (void *)(uintptr_t)entry;
	}
	return nullptr;
}

static ALWAYS_INLINE struct shadow_page *find_page(uint64_t start, bool create)
{
	return start & 8 ? find_entry(SHADOW_ODD_PAGES, start, create)
			 : find_entry(SHADOW_PAGES, start, create);
}

static inline unsigned granule_of(uint64_t start)
{
	return start / SHADOW_GRANULE % SHADOW_GRANULES;
}

static inline uint32_t milliseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	return (uint32_t)time.tv_sec * 1000 + (uint32_t)time.tv_nsec / 1000000;
}

/* Gives the page a row, if fewer than `limit` are in use. */
static __attribute__((noinline)) void assign_row(struct shadow_page *page, uint16_t old,
						 uint32_t limit)
{
	uint32_t row = SHADOW_NO_ROW;

	if (__atomic_load_n(&memc2c_heap.rows_used, __ATOMIC_RELAXED) < limit)
		row = __atomic_add_fetch(&memc2c_heap.rows_used, 1, __ATOMIC_RELAXED);
	if (row > limit)
		row = SHADOW_NO_ROW;
	if (row != old)
		__atomic_compare_exchange_n(&page->row, &old, row, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}

static inline struct shadow_note *find_note(const struct shadow_page *page, uint64_t start)
{
	uint16_t row = __atomic_load_n(&page->row, __ATOMIC_RELAXED);

	return row && row != SHADOW_NO_ROW ? &memc2c_heap.rows[row - 1][granule_of(start)]
					   : nullptr;
}

/* The kind's place in a hash table, to which it is added if it is new. -1 if there is no room. */
static ALWAYS_INLINE int number_kind(uint64_t *table, unsigned count, uint64_t kind)
{
	uint64_t mixed = (kind ^ kind >> 32) * 0x9e3779b97f4a7c15;

	for (unsigned probe = 0; table && probe < MAX_KIND_PROBES; probe++) {
		unsigned number = ((unsigned)(mixed >> 40) + probe) % count;
		uint64_t found = __atomic_load_n(&table[number], __ATOMIC_RELAXED);

		if (!found && __atomic_compare_exchange_n(&table[number], &found, kind, false,
							  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			found = kind;
		if (found == kind)
			return (int)number;
	}
	return -1;
}

static inline bool put_mark(uint8_t *mark, uint64_t start, size_t size, uint64_t kind)
{
	int number;

	if (size <= SHADOW_GRANULE) {
		number = number_kind(find_entry(SHADOW_REGIONS, start, true), ONE_BYTE_KINDS, kind);
		mark[0] = MARK_START | number;
	} else if (size <= (size_t)2 * SHADOW_GRANULE) {
		number = number_kind(memc2c_heap.two_byte_kinds, TWO_BYTE_KINDS, kind);
		mark[1] = (unsigned)number % MARK_BASE;
		mark[0] = MARK_START | (FIRST_TWO_BYTE_CODE + number / MARK_BASE);
	} else {
		number = number_kind(memc2c_heap.three_byte_kinds, THREE_BYTE_KINDS, kind);
		mark[2] = (unsigned)number % MARK_BASE;
		mark[1] = (unsigned)number / MARK_BASE % MARK_BASE;
		mark[0] = MARK_START | (FIRST_THREE_BYTE_CODE + number / MARK_BASE / MARK_BASE);
	}
	if (number < 0)
		mark[0] = 0;
	return number >= 0;
}

static ALWAYS_INLINE void note_small(uint64_t start, size_t size, uint64_t site)
{
	uint64_t kind = site % (1ULL << SHADOW_SITE_BITS) | (uint64_t)size << SHADOW_SITE_BITS;
	struct shadow_page *page = find_page(start, true);

	if (!page)
		return;
	if (!__atomic_load_n(&page->row, __ATOMIC_RELAXED)) {
		page->first_use = milliseconds();
		assign_row(page, 0, SHADOW_FIRST_ROWS);
	}

	struct shadow_note *note = find_note(page, start);

	if (!note && !put_mark(&page->marks[granule_of(start)], start, size, kind)) {
		assign_row(page, SHADOW_NO_ROW, SHADOW_ROWS);
		note = find_note(page, start);
	}
	if (note)
		*note = (struct shadow_note){ kind, { .born = milliseconds() } };
}

static void note_large(uint64_t start, size_t size, uint64_t site)
{
	bool huge = size >> shadow_arrays[SHADOW_HUGE_EXTENTS].shift;
	struct shadow_extent *extent =
		find_entry(huge ? SHADOW_HUGE_EXTENTS : SHADOW_EXTENTS, start, true);

	if (extent)
		*extent = (struct shadow_extent){ start, size, site, { .born = milliseconds() } };
}

static void *note_birth(void *object, size_t size, uint64_t site)
{
	if (!object || sanitizer_allocator)
		return object;
	if (size >> SHADOW_PAGE_BITS)
		note_large((uintptr_t)object, size, site);
	else
		note_small((uintptr_t)object, size, site);
	return object;
}

/* What tells that an object is dead, so that a failed realloc() can take it back. */
struct death {
	struct shadow_life *life;
	uint8_t *mark;
};

static inline struct death end_life(struct shadow_life *life)
{
	life->died = milliseconds() | 1;
	return (struct death){ .life = life };
}

static ALWAYS_INLINE struct death note_death(void *object)
{
	uint64_t start = (uintptr_t)object;

	if (!object)
		return (struct death){};

	struct shadow_page *page = find_page(start, false);

	if (page) {
		struct shadow_note *note = find_note(page, start);
		uint8_t *mark = &page->marks[granule_of(start)];

		if (note && note->kind && !note->life.died)
			return end_life(&note->life);
		if ((*mark & (MARK_START | MARK_DEAD)) == MARK_START) {
			*mark |= MARK_DEAD;
			return (struct death){ .mark = mark };
		}
	}

	struct shadow_extent *extent = find_entry(SHADOW_EXTENTS, start, false);

	if (!extent || extent->start != start || extent->life.died)
		extent = find_entry(SHADOW_HUGE_EXTENTS, start, false);
	if (!extent || extent->start != start || extent->life.died)
		return (struct death){};
	return end_life(&extent->life);
}

static void undo_death(struct death death)
{
	if (death.life)
		death.life->died = 0;
	if (death.mark)
		*death.mark &= ~MARK_DEAD;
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
	struct death death = note_death(ptr);
	void *moved = NEXT(realloc)(ptr, size);

	if (!moved && size)
		undo_death(death);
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
	void *(*throwing)(size_t, size_t) = library ? dlsym(library, name) : nullptr;

	if (!throwing)
		abort();
	return throwing(size, alignment);
}

#define NEXT_OPERATOR(name)                                                                        \
	({                                                                                         \
		static bool absent_;                                                               \
		typeof(&(name)) found_ = absent_ ? nullptr : NEXT(name);                           \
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
