// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a probe on threads that park themselves in the sampling library, and so never interrupts
 * one. */
#pragma once

#include "tracer/poller.h"
#include "tracer/ptrace/tracees.h"

struct parked_probes {
	struct channel *channel;
	const struct process_poller *poller;
	struct tracees tracees;
	/* Processes in which a thread was seen in a call that EINTR can end. */
	u32_vec fragile_pids;
	u32 moves; /* how often we have chosen a CPU for a probe */
};

/*
 * Runs the whole probe, and leaves its notices in the outbox of `holds`. Returns how long it
 * delayed the program's threads in all, the hits aside.
 */
u64 run_parked_probe(struct parked_probes *probes, const struct trap *traps, size_t count,
		     u64 window);
void parked_probes_free(struct parked_probes *probes);
