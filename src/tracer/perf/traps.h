// SPDX-License-Identifier: GPL-2.0-or-later
/* A probe's hardware breakpoints, as perf events on single threads. See struct tracer. */
#pragma once

#include "tracer/perf/stops.h"

/* A thread's traps are one group, so that a single call starts them all. */
struct trap_group {
	int leader_fd;
	struct ring ring;
	size_t max_ring_size;
	u64 head_start; /* over the last group to be armed */
	struct trap *first, *end;
};

struct perf_traps {
	struct stop_source *source;
	u64 hit_cost;
	struct stopper stoppers[MAX_TRAPS];
	size_t count;
	VEC(struct trap_group) groups;
	bool armed;
};

struct armed_probe traps_arm(struct perf_traps *self, struct trap *traps, size_t count, u64 window);
bool traps_were_hit(const struct perf_traps *self);
void traps_disarm(struct perf_traps *self);
/* To be called when the stream has been drained. */
void traps_tidy(struct perf_traps *self);
/* How long one watchpoint hit takes, or 0 if they do not work. */
u64 perf_trap_cost(const struct arch *arch);
