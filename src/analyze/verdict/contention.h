// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lines are contended, and how much time is at stake on each. */
#pragma once

#include "analyze/verdict/episodes.h"
#include "report/verdict.h"

struct judged_line {
	const struct line *line;
	episode_vec fights;
	enum evidence evidence; /* EVIDENCE_NONE if it is not contended */
	double stake;		/* in the unit of the samples' weights */
	double rate;		/* as in struct episode */
	u32 probes;		/* that anything hit */
	u32 cohort;		/* from 1, if it was judged together with others */
	bool undecided; /* it looks shared, and the run could not show whether that costs time */
};

/* Lines that the same instructions use, each too cold to be judged alone. */
struct cohort {
	double stake;
	u64 lines;  /* an estimate, since most were never sampled */
	u64 stride; /* if the threads take turns along an array: bytes per round */
};

struct contention {
	VEC(struct judged_line) lines; /* one for each line of the profile */
	VEC(struct cohort) cohorts;
};

void judge_contention(struct contention *contention, const struct profile *profile);
void contention_free(struct contention *contention);

/* The stake that `rate` transfers a nanosecond can explain over `span`, given the sampled heat. */
static inline double bounded_stake(double heat, double rate, u64 span)
{
	return MIN(heat, rate * TRANSFER_COST * (double)MAX(span, 1));
}

/* In cohorts.c. */
void judge_cohorts(struct contention *contention, const struct profile *profile);
