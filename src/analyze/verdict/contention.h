// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lines are contended and at what cost, and which stayed unknown. See memc2c-method(7). */
#pragma once

#include "analyze/verdict/probes.h"
#include "analyze/verdict/samples.h"
#include "model/trial_sums.h"
#include "report/verdict.h"

/* Costs and heat are in the unit of the samples' weights. */

struct judged_line {
	const struct line *line;
	trial_vec trials;
	struct sample_evidence samples;
	double cost;
	bool looks_shared; /* threads that were alive together have samples on it, and one writes */
	bool settled;	   /* it has a verdict, or is counted among the unknown */
};

typedef VEC(struct judged_line *) line_refs;

/* One line, or lines that are too cold to be judged alone and have something in common. */
struct line_group {
	line_refs lines;
	u64 line_count;	  /* an estimate, since many may never have been sampled */
	u64 stride;	  /* if the threads take turns along an array: bytes per round */
	bool is_assorted; /* its lines have nothing in common but that they were left over */

	enum evidence evidence; /* EVIDENCE_NONE unless contention is proven */
	struct range cost;
	double heat;
	double brief_heat; /* that was cleared without probes, since its threads were too brief */
	double tightness;  /* how much of the time a thread on a line does nothing else */
	struct trial_sums sums;
	struct range part;	  /* of the heat that is contention */
	struct range displaced;	  /* the part of the cost that was sampled at other stores */
	double rate;		  /* of transfers in its ping-pongs, per nanosecond and line */
	float levels[TIME_SLOTS]; /* how contended it is in each part of the run, from 0 to 1 */
	float slot_costs[TIME_SLOTS];
};

/* What could be contended, for all that the recording shows. */
struct unknown_cost {
	enum unknown_kind kind;
	const struct access *example;
	double high;
	double largest; /* the most that one cause among it can cost */
};

struct contention {
	VEC(struct judged_line) lines; /* one for each line of the profile */
	VEC(struct line_group) groups; /* those that are proven contended */
	VEC(struct unknown_cost) unknowns;
	double brief_heat; /* as in a group */
};

void judge_contention(struct contention *contention, const struct profile *profile);
void contention_free(struct contention *contention);

u32 count_ping_pongs(const struct judged_line *judged);
