// SPDX-License-Identifier: GPL-2.0-or-later
/* One function's instructions, and the ways into each. */
#pragma once

#include "arch/arch.h"
#include "symbols/module.h"

struct jump {
	u64 target;
	u32 from;
};

struct listing {
	const struct arch *arch;
	VEC(struct instruction) code;
	VEC(struct jump) jumps; /* by target */
	bool starts_at_entry;	/* not so for the cold part of a function */
};

/* Decodes one instruction, where a listing decodes a whole function. Zeroed if it cannot. */
struct instruction module_instruction_at(const struct module *module, u64 address);

/* False if no symbol covers the address. */
bool listing_load(struct listing *listing, struct module *module, u64 address);
/* The index of the instruction that covers the address, or -1. */
ptrdiff_t listing_find(const struct listing *listing, u64 address);
/* Appends the instructions that can run just before the one at `index`. */
void listing_predecessors(const struct listing *listing, u32 index, u32_vec *predecessors);
/* If a load reads a stack slot that just one instruction fills, from a register: its index. Else
 * -1. */
ptrdiff_t listing_only_store(const struct listing *listing, const struct instruction *load);
void listing_free(struct listing *listing);

struct kept_listing {
	const struct symbol *key;
	struct listing listing;
};

typedef HASHMAP(struct kept_listing) listing_map;

/* As listing_load(), decoding each function once. What the result points to stays the table's. */
bool listings_get(listing_map *listings, struct module *module, u64 address,
		  struct listing *listing);
void listings_free(listing_map *listings);
