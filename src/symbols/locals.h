// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a function's variables are at one of its instructions, according to DWARF. */
#pragma once

#include "symbols/source.h"

enum local_place {
	LOCAL_VALUE,	   /* the variable's value is the register plus `offset` */
	LOCAL_ENTRY_VALUE, /* the same, of the register as it was when the function began */
	LOCAL_MEMORY,	   /* that sum is its address */
};

/* A variable, or the piece of it that starts `piece` bytes in. */
struct local {
	Dwarf_Die die;
	u64 piece;
	u64 piece_size; /* 0 for a whole variable */
	i64 offset;
	u8 place, base;
	bool in_frame; /* it is addressed from the frame, not through any register that is handy */
};

typedef VEC(struct local) local_vec;

/* Appends the variables of every scope around the address, the outermost first. */
void find_locals(struct source_cache *cache, struct module *module, u64 address, local_vec *locals);
