// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether a contended line's threads need the same bytes, or only the same line. Its accesses are
 * replayed with the fields on separate lines. Transfers that vanish are false sharing.
 */
#pragma once

#include "analyze/verdict/fields.h"

/* A part of a finding that is smaller than this does not make it mixed. */
#define LEAST_PART 0.1

/* The transfers of a replay under three layouts. These add up over lines. */
struct split {
	double together;     /* as it is */
	double shared_apart; /* the fields that several threads need on one line, the rest apart */
	double all_apart;

	/* Of a line judged alone: its heat on the fields that were replayed, and on unshared ones.
	 */
	double heat, unshared_heat;
	u64 samples;
};

struct sharing {
	struct fields fields;
	struct split split;
};

void judge_sharing(struct sharing *sharing, const struct profile *profile, struct names *names,
		   const struct judged_line *judged);
void split_add(struct split *sum, const struct split *more);
/* The part of the cost that moving fields would remove. It is all 0 or all 1 unless mixed. */
struct range false_part(const struct split *split);
enum verdict verdict_of(double false_cost, double cost);
