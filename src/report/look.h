// SPDX-License-Identifier: GPL-2.0-or-later
/* What `top` knows of a running program: its latest interval, and the trends up to then. */
#pragma once

#include "report/report_set.h"

enum {
	TREND_LENGTH = 16
};

/* The shares that something had in the last intervals, the oldest first. */
struct trend {
	u64 key; /* a hash of its name */
	double shares[TREND_LENGTH];
};

typedef VEC(struct trend) trend_vec;

struct look {
	struct report_set set; /* of one report */
	u64 wall_clock;	       /* when the interval ended */
	u64 interval;
	u64 cpu_time; /* that the program used in it */
	u64 own_time; /* the CPU time that memc2c has used since it began */
	trend_vec trends;
};

/* Starts a new interval, and drops the trends that have had no share for all their length. */
void trends_advance(trend_vec *trends);
void trends_add(trend_vec *trends, const char *name, double share);
/*
 * A finding's key can depend on which of its accesses were sampled. This gives each finding the
 * key under which it was last seen, if that is one of its aliases and no other finding has it.
 */
void trends_carry_keys(const trend_vec *trends, struct report *report);
/* A finding's trend goes by its key, and a loss's by this. The caller frees it. */
char *loss_trend_name(const struct scaling_loss *loss);
/* All zeros if the name has none. */
struct trend trends_find(const trend_vec *trends, const char *name);
/* A zeroed one can be freed too. */
void look_free(struct look *look);
