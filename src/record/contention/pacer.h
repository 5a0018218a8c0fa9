// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses when the timer runs, and how fast: fast at first, for short programs, and slower as
 * evidence builds up.
 *
 * A slow timer does not suit two kinds of program. It is stopped and started at every context
 * switch, which can cost more than the switch; and it never fires in a thread that ends within a
 * period. These get as many samples from short bursts of the fastest timer.
 */
#pragma once

#include "tracer/tracer.h"

#define RATE_REVIEW (40 * MILLISECOND)

struct pacer {
	u64 samples;
	/* Since the last review: time sampled, and time lived by threads too brief for each rate.
	 */
	u64 sampled_time, brief_time[RATE_COUNT];
	unsigned rate;
	/* Bursts take one part in `scale` of the time. It is 0 while the timer runs throughout. */
	u32 scale;
	u64 min_burst; /* set by the caller; unless 0, the timer runs only in bursts this long */
	u64 bursts_since, burst_start; /* the latter is 0 between bursts */
	u64 due;		       /* the start or end of a burst */
};

/* Gives a sample of the timer the time that it stands for. */
void pacer_weigh(struct pacer *pacer, struct sample *sample);
void pacer_note_lifetime(struct pacer *pacer, u64 lifetime);
/*
 * To be called every RATE_REVIEW, with all earlier samples weighed. `timer_cost` is the part of the
 * program's time that a running timer takes at context switches, or 0 if that is too little to
 * matter.
 */
void pacer_review(struct pacer *pacer, double timer_cost, u64 time);
/* The rate from now on, which is RATE_OFF between bursts. */
unsigned pacer_rate(struct pacer *pacer, u64 time);
/* Starting the timer can take long, which is no part of the burst. */
void pacer_burst_began(struct pacer *pacer, u64 time);
