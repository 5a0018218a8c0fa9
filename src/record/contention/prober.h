// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs probes, one at a time and within a budget: breakpoints that resolve an instruction's
 * addresses, and rounds of watchpoints that show who else uses a line.
 */
#pragma once

#include "record/contention/candidates.h"
#include "record/live_state.h"
#include "tracer/tracer.h"

/* Consecutive probes of one line, until it has been covered and its threads seen to fight or not.
 */
struct round {
	bool open;
	bool patient; /* the line is hot enough to be worth many probes */
	struct place line;
	u32 unwatched_words;
	u32 probes, shared_probes, ping_pongs;
};

struct prober {
	struct tracer *tracer;
	struct live_state *live;
	struct candidates candidates;

	double budget;		      /* nanoseconds that probing may still cost the program */
	double reserve, budget_share; /* the most that it can be, and its growth with CPU time */
	struct round round;
	u32 rotation;
	u32 first_cpu; /* of any sample, plus one */
	bool several_cpus;
	/* The probe in flight. */
	u32 id;
	u64 deadline; /* 0 if there is none */
	u64 disarmed;
	u32 eligible;
	struct site_key site;
	struct trap traps[MAX_TRAPS];
	size_t trap_count;
	VEC(struct sample) hits;
};

void prober_init(struct prober *prober, struct tracer *tracer, struct live_state *live,
		 u32 line_size);
/* Adds to the budget for the CPU time that the program has used. */
void prober_earn(struct prober *prober, u64 cpu_time);
/* `weight` is how much the sample's line deserves a probe. Hits are given the probe's id. */
void prober_take(struct prober *prober, struct sample *sample, double weight);
/* Each turn of the collector is: expire, drain the tracer, settle, start. */
void prober_expire(struct prober *prober, u64 time);
void prober_settle(struct prober *prober);
void prober_start(struct prober *prober, u64 time);
void prober_free(struct prober *prober);
