// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs probes, one at a time and within a budget: breakpoints that resolve an instruction's
 * addresses, and watchpoints that show who else uses a line.
 */
#pragma once

#include "record/contention/probe_plan.h"
#include "record/contention/switching.h"
#include "record/live_state.h"

struct prober {
	struct tracer *tracer;
	struct live_state *live;
	struct machine machine;
	struct candidates candidates;
	/* Instructions that were blamed for samples, but that a breakpoint never saw run. */
	site_set idle_sites;

	u64 delay;		      /* for which arming has held up the threads, in all */
	double budget;		      /* nanoseconds that probing may still cost the program */
	double reserve, budget_share; /* the most that it can be, and its growth with CPU time */
	u32 first_cpu;		      /* of any sample, plus one */
	bool several_cpus;
	u64 period; /* of the last sample */
	u64 first_sampled;
	double sampled_time;	    /* since then */
	struct switching switching; /* until the first probe */

	/* The probe in flight. */
	u32 id;
	struct probe_plan plan;
	struct place line;
	struct site_key site;
	bool has_site;
	u64 armed, disarmed;
	u64 deadline; /* 0 if there is none */
	u64 patience; /* how long it may wait for its first hit */
	double cost;
	VEC(struct sample) hits;
};

/* The prober must stay at its address. */
void prober_init(struct prober *prober, struct tracer *tracer, struct live_state *live,
		 struct machine machine, u32 line_size);
/* Adds to the budget for the CPU time that the program has used. */
void prober_earn(struct prober *prober, u64 cpu_time);
/* `weight` is how much the sample's line deserves a probe. Hits are given the probe's id. */
void prober_take(struct prober *prober, struct sample *sample, double weight);
/* Each turn of the collector is: expire, drain the tracer, settle, start. */
void prober_expire(struct prober *prober, u64 time);
void prober_settle(struct prober *prober);
void prober_start(struct prober *prober, u64 time);
void prober_free(struct prober *prober);
