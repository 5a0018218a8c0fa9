// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A recording cannot store a name for every address of every access. When the program's files are
 * gone, the name of a similar access stands in for one that it lacks.
 */
#pragma once

#include "symbols/data.h"

struct similar_datum {
	struct {
		u64 ip;
		u32 mapping, stack;
	} key;
	struct datum datum;
};

typedef VEC(struct datum) datum_vec;

struct similar_data {
	datum_vec variables, pointees;	       /* by mapping and address */
	HASHMAP(struct similar_datum) by_site; /* what each instruction reached through a pointer */
};

void similar_data_add(struct similar_data *similar, const struct datum *stored);
/* Call this between the last addition and the first search. */
void similar_data_finish(struct similar_data *similar);
/* Completes a datum of which only the key is set, if a stored one allows it. */
void similar_data_find(const struct similar_data *similar, struct datum *datum);
void similar_data_free(struct similar_data *similar);
