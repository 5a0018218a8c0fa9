// SPDX-License-Identifier: GPL-2.0-or-later
/* How much of the time the program's threads ran side by side. */
#pragma once

#include "format/rows.h"
#include "util/clock.h"
#include "util/hashmap.h"

#define PARALLELISM_STEP (50 * MILLISECOND)

struct parallelism_step {
	u64 key;		 /* time / PARALLELISM_STEP */
	double sampled, clocked; /* CPU time by the samples, and by the kernel's clocks */
	u64 period;
	u32 first_tid, first_cpu;
	bool several_threads, several_cpus;
};

struct parallelism {
	HASHMAP(struct parallelism_step) steps;
	size_t latest; /* the step that the last sample fell in */
};

/* Takes a sample of the timer or of the hardware. */
void parallelism_add_sample(struct parallelism *parallelism, const struct sample *sample);
void parallelism_add_usage(struct parallelism *parallelism, u64 start, u64 end, u64 cpu_time);
/* A lower bound, from 0 to 1: CPU time beyond the wall time can only have been parallel. */
double parallelism_share(const struct parallelism *parallelism, u64 time);
/* Whether several threads were seen on several CPUs at about that time. */
bool parallelism_is_possible(const struct parallelism *parallelism, u64 time);
u64 parallelism_time(const struct parallelism *parallelism, u64 start, u64 end);
