// SPDX-License-Identifier: GPL-2.0-or-later
/* Which parts of the program's data must not share a line. */
#pragma once

#include "analyze/findings/analysis.h"

enum conflict_kind {
	CONFLICT_MEMBERS,     /* of the struct `type` */
	CONFLICT_ELEMENTS,    /* each of `type`, if that is known */
	CONFLICT_ALLOCATIONS, /* likewise */
	CONFLICT_VARIABLES,
	CONFLICT_RANGES,     /* of an array, each used by one thread */
	CONFLICT_IN_LIBRARY, /* within `type`, if that is known */
	CONFLICT_BYTES,	     /* nothing is known but offsets */
};

struct member_pair {
	u32 first, second; /* indexes, the lower first */
};

struct conflict {
	enum conflict_kind kind;
	const struct type *type, *array;
	const struct draft_access *access; /* one of those involved */
	const struct draft_line *line;	   /* the one that it is on */
	bool on_heap;
	double cost; /* of the accesses, counted once for each that they clash with */
	VEC(struct member_pair) pairs;
	VEC(const struct draft_access *)
	parties; /* one for each variable, or for each offset of a line */
};

typedef VEC(struct conflict) conflict_vec;

conflict_vec find_conflicts(const struct profile *profile, const struct draft_finding *finding);
void conflicts_free(conflict_vec *conflicts);
