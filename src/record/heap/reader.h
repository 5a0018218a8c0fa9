// SPDX-License-Identifier: GPL-2.0-or-later
/* The collector's side of the heap shim: finds the allocation behind a sampled address. */
#pragma once

#include "record/heap/search.h"
#include "record/live_state.h"
#include "util/error.h"

struct checked_address {
	struct {
		u64 space, address;
	} key;
	u64 time;
};

struct seen_allocation {
	struct {
		u64 space, start;
	} key;
	struct allocation row;
	struct heap_object object;
	u64 shadow_root;
};

struct shim_image {
	u32 key; /* an address space */
	u64 root;
	bool in_use;
};

struct heap_reader {
	struct live_state *live;
	HASHMAP(struct checked_address) checked;
	HASHMAP(struct seen_allocation) alive;
	HASHMAP(struct shim_image) images;
	size_t next_review;
	bool found_shim, told_of_bypass;
};

/* Puts the shim in LD_PRELOAD, for the program that we are about to start. */
bool heap_preload(struct error *error);
void heap_look_up(struct heap_reader *reader, const struct sample *sample);
/* Looks at a few of the known allocations again, to see if they have been freed. */
void heap_review(struct heap_reader *reader);
void heap_reader_free(struct heap_reader *reader);
