// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the heap shim notes each allocation, for the collector to read from outside the process.
 *
 * The notes lie in sparse arrays indexed by address, so the shim needs no lock and no search. Every
 * allocation has an entry at its start. A large one also has an extent in a coarser array, so that
 * a pointer into its middle is never far from something that leads to it.
 */
#pragma once

#include <stdint.h>

#define HEAP_SHIM_FILE "memc2c-heap.so"
#define SHADOW_DIRECTORY_SYMBOL "memc2c_heap_directory"

/* Only 8-byte objects, as jemalloc has them, can start at an odd multiple of 8. */
enum shadow_array {
	SHADOW_STARTS,
	SHADOW_ODD_STARTS,
	SHADOW_PAGES,
	SHADOW_MEGABYTES
};

enum {
	SHADOW_LEAF_BITS = 18,	/* entries in each mapped piece of an array */
	SHADOW_SLOTS = 1 << 16, /* of the directory of leaves, which is a hash table */
	SHADOW_MAX_PROBES = 64,
	SHADOW_TAG_BITS = 28, /* a slot has the tag below its leaf's page number */
	SHADOW_PAGE_BITS = 12,
	SHADOW_SITE_BITS = 48,
	SHADOW_LARGE = 0x8000,
};

union shadow_entry {
	struct {
		uint64_t site_and_size; /* the return address, and above it shadow_size_code() */
		uint32_t born,
			died; /* milliseconds of CLOCK_MONOTONIC_COARSE; died is 0 while alive */
	};
	struct {
		uint64_t start, size;
	};
};

static inline unsigned shadow_shift(enum shadow_array array)
{
	return array == SHADOW_MEGABYTES ? 20 : array == SHADOW_PAGES ? SHADOW_PAGE_BITS : 4;
}

static inline enum shadow_array shadow_start_array(uint64_t start)
{
	return start & 8 ? SHADOW_ODD_STARTS : SHADOW_STARTS;
}

/* A small size itself; for a large one, enough to tell whether an extent is still its own. */
static inline uint64_t shadow_size_code(uint64_t size)
{
	return size >> SHADOW_PAGE_BITS ? SHADOW_LARGE | size % (SHADOW_LARGE - 19) : size;
}

static inline uint64_t shadow_tag(enum shadow_array array, uint64_t index)
{
	return (index >> SHADOW_LEAF_BITS << 2 | array) & ((1U << SHADOW_TAG_BITS) - 1);
}

static inline unsigned shadow_slot(uint64_t tag, unsigned probe)
{
	return ((tag * 0x9e3779b97f4a7c15 >> 48) + probe) % SHADOW_SLOTS;
}

/* The address of the entry if the slot is its leaf's, else 0. */
static inline uint64_t shadow_entry_address(uint64_t slot, uint64_t tag, uint64_t index)
{
	if (!slot || (slot & ((1U << SHADOW_TAG_BITS) - 1)) != tag)
		return 0;
	return (slot >> SHADOW_TAG_BITS << SHADOW_PAGE_BITS) +
	       (index & ((1U << SHADOW_LEAF_BITS) - 1)) * sizeof(union shadow_entry);
}
