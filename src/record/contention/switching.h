// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the program's threads stay on a CPU only briefly, by the scheduler's own sums. */
#pragma once

#include "os/address_spaces.h"
#include "util/clock.h"

#include <math.h>

/* The most that a running timer adds to a switch. */
#define TIMER_SWITCH_COST (3 * MICROSECOND)

struct seen_switches {
	u32 key; /* tid */
	u64 run_time, switches;
};

struct switching {
	HASHMAP(struct seen_switches) threads; /* at the last look */
	u64 looked, pause;
	bool often;
	/* These are of the threads that were looked at, and 0 unless they switch often. */
	double per_second;
	double per_nanosecond_run;
};

/* Looks again only when that is due, which is ever more rarely while the answer stays the same. */
bool switches_often(struct switching *switching, const struct spaces *spaces, u64 time);

/* The part of the threads' CPU time that this many nanoseconds at each switch come to. */
static inline double switching_share(const struct switching *switching, u64 cost)
{
	return fmin(switching->per_nanosecond_run * (double)cost, 1);
}
