// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A visit is one burst of the timer, opened on the threads that have been running and closed
 * afterwards. Between visits the program has no events, and so pays nothing.
 */
#pragma once

#include "events/companions.h"
#include "tracer/perf/census.h"
#include "tracer/perf/stops.h"

/*
 * With more CPUs, a program that starts a pool copies inherited events faster than we can close
 * them: each copy takes a call to its thread's CPU. So there they are avoided from the start.
 */
enum {
	MAX_CPUS_TO_INHERIT = 32
};

struct visited_thread {
	struct stopper timer;
	u32 tid;
	/* Its timer is then open on each CPU, and uses their rings. */
	bool passes_timer_on;
	struct ring ring;
};

struct visit {
	struct stop_source *source;
	VEC(struct visited_thread) threads;
	struct companions companions;
	bool is_open;
	u64 number;
};

void visit_begin(struct visit *visit, const struct census *census);
/* How long a visit must last for each of the last one's threads to reach a few samples. */
u64 visit_length(const struct visit *visit);
/* Hands the stream what is in the threads' rings. */
void visit_collect(struct visit *visit);
void visit_end(struct visit *visit);
void visit_free(struct visit *visit);
