// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the object that an access touched. */
#pragma once

#include "symbols/source.h"

enum {
	MAX_DATA_CALLERS = 8
};

struct datum {
	struct data_name row;
	const struct type *type;  /* nullptr without debug information */
	const struct type *owner; /* as in the row; mostly nullptr */
};

struct code_address {
	const struct mapping *mapping;
	u64 ip;
};

struct data_query {
	struct code_address code;
	struct code_address callers[MAX_DATA_CALLERS]; /* return addresses, the innermost first */
	size_t caller_count;
	u32 stack;
	u64 address;
	u32 size;
	bool is_first_argument; /* there is no access: the first caller passed a pointer to the data
				 */
	bool has_base;
	i32 base_offset;
	const struct mapping *image; /* the code of the file whose data may hold the address */
	u64 thread_pointer;	     /* the nearest one above the address, or 0 */
};

/* Fills in all but the key. */
void data_find(struct source_cache *cache, const struct data_query *query, struct datum *datum);
