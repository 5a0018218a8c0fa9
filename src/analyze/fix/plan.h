// SPDX-License-Identifier: GPL-2.0-or-later
/* How to part two things that share a line, in the words of the program's language, and at what
 * cost. */
#pragma once

#include "analyze/report.h"
#include "util/text.h"

enum collision_kind {
	COLLISION_MEMBERS,     /* of the struct `type` */
	COLLISION_ELEMENTS,    /* each of `type`, if that is known */
	COLLISION_ALLOCATIONS, /* likewise */
	COLLISION_VARIABLES,
	COLLISION_BYTES, /* nothing is known but offsets */
};

struct member_pair {
	u32 first, second;
};

struct collision {
	enum collision_kind kind;
	const struct type *type, *array;
	const struct report_access *access; /* one of those involved */
	bool on_heap;
	VEC(struct member_pair) pairs;
	string_vec names; /* of the variables, and the bytes that would round them up to lines */
	u64 padding;
	u32_vec offsets;
};

struct remedy remedy_for(struct report *report, const struct finding *finding,
			 const struct collision *collision);
