// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the heap shim keeps track of allocations, for the collector to read from outside.
 *
 * All lies in sparse arrays indexed by address, so the shim needs no lock. An object is kept in one
 * of three ways:
 * - A large one, of a page or more, has an extent.
 * - A small one has a note, if its page has a row of notes. Rows are as large as the heap that they
 *   describe, so only the first few megabytes of pages get them.
 * - Any other has a mark: the number of its kind, in one byte for each 16 of the heap. A kind is a
 *   site and a size. Marks have no times.
 */
#pragma once

#include <stdint.h>

#define HEAP_SHIM_FILE "memc2c-heap.so"
#define SHADOW_ROOT_SYMBOL "memc2c_heap"

enum {
	SHADOW_LEAF_BITS = 12,	/* entries in each mapped piece of an array */
	SHADOW_SLOTS = 1 << 16, /* of the directory of leaves, which is a hash table */
	SHADOW_MAX_PROBES = 64,
	SHADOW_TAG_BITS = 28, /* a slot has the tag below its leaf's page number */
	SHADOW_PAGE_BITS = 12,
	SHADOW_GRANULE = 16,
	SHADOW_GRANULES = (1 << SHADOW_PAGE_BITS) / SHADOW_GRANULE, /* in a page */
	SHADOW_SITE_BITS = 48, /* a kind has the size above the return address */
	SHADOW_FIRST_ROWS = 512,
	SHADOW_ROWS = 2048, /* the rest are for pages whose objects found no room for their kind */
	SHADOW_NO_ROW = 0xffff,
};

/*
 * A mark has one byte for each granule of the object, up to three. The first has two flags and a
 * code, whose range tells the length. The others are digits of 7 bits, so they never look like a
 * start. Each length has its own table of kinds, and one byte has a table for each region.
 */
enum {
	MARK_START = 0x80,
	MARK_DEAD = 0x40,
	MARK_CODE = 0x3f,
	MARK_BASE = 128,
	MARK_MAX_LENGTH = 3,
	FIRST_TWO_BYTE_CODE = 40,
	FIRST_THREE_BYTE_CODE = 60,
	ONE_BYTE_KINDS = FIRST_TWO_BYTE_CODE,
	TWO_BYTE_KINDS = (FIRST_THREE_BYTE_CODE - FIRST_TWO_BYTE_CODE) * MARK_BASE,
	THREE_BYTE_KINDS = (MARK_CODE + 1 - FIRST_THREE_BYTE_CODE) * MARK_BASE * MARK_BASE,
};

/* Milliseconds of CLOCK_MONOTONIC_COARSE. */
struct shadow_life {
	uint32_t born;
	uint32_t died; /* 0 while alive */
};

struct shadow_note {
	uint64_t kind;
	struct shadow_life life;
};

struct shadow_extent {
	uint64_t start, size, site;
	struct shadow_life life;
};

struct shadow_page {
	uint32_t first_use; /* a time */
	uint16_t row;	    /* from 1, or SHADOW_NO_ROW; 0 if the page is unused */
	uint8_t marks[SHADOW_GRANULES + MARK_MAX_LENGTH - 1];
};

struct shadow_root {
	uint64_t directory[SHADOW_SLOTS];
	uint64_t two_byte_kinds[TWO_BYTE_KINDS];
	uint64_t three_byte_kinds[THREE_BYTE_KINDS];
	struct shadow_note rows[SHADOW_ROWS][SHADOW_GRANULES];
	uint32_t rows_used;
};

enum shadow_array {
	SHADOW_PAGES,
	SHADOW_ODD_PAGES, /* for objects at odd multiples of 8, as jemalloc has them */
	SHADOW_REGIONS,	  /* tables of kinds */
	SHADOW_EXTENTS,
	SHADOW_HUGE_EXTENTS, /* of a megabyte or more, so that the start is never far to seek */
};

static const struct {
	unsigned shift; /* from an address to an index */
	unsigned entry_size;
} shadow_arrays[] = {
	[SHADOW_PAGES] = { SHADOW_PAGE_BITS, sizeof(struct shadow_page) },
	[SHADOW_ODD_PAGES] = { SHADOW_PAGE_BITS, sizeof(struct shadow_page) },
	[SHADOW_REGIONS] = { 14, ONE_BYTE_KINDS * sizeof(uint64_t) },
	[SHADOW_EXTENTS] = { SHADOW_PAGE_BITS, sizeof(struct shadow_extent) },
	[SHADOW_HUGE_EXTENTS] = { 20, sizeof(struct shadow_extent) },
};

static inline uint64_t shadow_tag(enum shadow_array array, uint64_t address)
{
	uint64_t leaf = address >> shadow_arrays[array].shift >> SHADOW_LEAF_BITS;

	return (leaf << 3 | array) & ((1U << SHADOW_TAG_BITS) - 1);
}

static inline unsigned shadow_slot(uint64_t tag, unsigned probe)
{
	return ((tag * 0x9e3779b97f4a7c15 >> 48) + probe) % SHADOW_SLOTS;
}

/* Where the entry for `address` is, if the slot is its leaf's. Otherwise 0. */
static inline uint64_t shadow_entry(uint64_t slot, enum shadow_array array, uint64_t address)
{
	uint64_t index = (address >> shadow_arrays[array].shift) % (1U << SHADOW_LEAF_BITS);

	if (!slot || slot % (1U << SHADOW_TAG_BITS) != shadow_tag(array, address))
		return 0;
	return (slot >> SHADOW_TAG_BITS << SHADOW_PAGE_BITS) +
	       index * shadow_arrays[array].entry_size;
}
