// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the timer's rate: fast at first, for short programs, and slower as evidence builds up. */
#pragma once

#include "generic/tracer.h"

#define RATE_REVIEW (40 * MILLISECOND)

struct pacer {
	u64 samples, reviews;
	/* Since the last review: time sampled, and time lived by threads too brief for each rate.
	 */
	u64 sampled_time, brief_time[RATE_COUNT];
};

/*
 * A running timer is stopped and started at every context switch, which can halve the speed of a
 * program that mostly switches. For such a program the timer rests most of the time.
 */
struct rests {
	u64 due; /* the next change, or decision */
	u64 since, total;
	u32 tid; /* sampled last */
};

/* Whether the timer should be off now. */
bool rests_review(struct rests *rests, const struct pacer *pacer, u64 time);

void pacer_note_sample(struct pacer *pacer, u64 period);
void pacer_note_lifetime(struct pacer *pacer, u64 lifetime);
/* To be called every RATE_REVIEW. Returns the rate to use next. */
unsigned pacer_review(struct pacer *pacer);
