// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out what a register points to. DWARF often knows; otherwise the instructions that computed
 * it are followed backwards, along every path, to variables that it does know.
 */
#pragma once

#include "symbols/listing.h"
#include "symbols/source.h"

/* A pointer to `offset` bytes into an object of `type`. */
struct pointer {
	const struct type *type; /* nullptr if unknown */
	i64 offset;
	const char *name;	/* of the object if `is_variable`, else of the pointer */
	const char *expression; /* the pointer as C would spell it, as in "job->total"; may be
				   nullptr */
	Dwarf_Die variable;
	bool is_variable, is_global;
	bool indexed; /* an amount that only the run knows was added too */
};

/* What a register holds, and whether the caller passed it. */
struct provenance {
	struct pointer pointer;
	u8 argument; /* a register at the function's entry, or NO_REGISTER */
	i64 argument_offset;
};

struct tracing {
	struct source_cache *cache;
	struct module *module;
	struct listing listing;
	int steps_left;
	const struct open_sum *open_sums; /* see pointers.c */
};

/* Both concern the moment before the instruction at `index`, and add `offset` to the register. */
struct provenance trace_register(struct tracing *tracing, u32 index, u8 number, i64 offset);
struct provenance trace_operand(struct tracing *tracing, u32 index);

/* Higher for what makes a better name: 0 is nothing, and from NAMES_RECORD on it is the user's. */
enum {
	NAMES_RECORD = 2
};
int pointer_rank(const struct pointer *pointer);
