// SPDX-License-Identifier: GPL-2.0-or-later
/* What things cost on the machine that made a recording, in nanoseconds. */
#pragma once

/* For recordings that lack the measurements. */
#define USUAL_TRANSFER_TIME 100.0
#define USUAL_ATOMIC_TIME 5.0
#define USUAL_CONTENDED_ATOMIC_TIME 25.0

struct machine {
	double transfer_time;	      /* to move a line between two cores */
	double atomic_time;	      /* of an atomic add that finds the line in its own cache */
	double contended_atomic_time; /* of one where two threads do nothing else */
	double trap_time;     /* for which one hit delays a thread; 0 if traps do not work */
	bool traps_yield_cpu; /* a thread that hits one is stopped, so another can have its CPU */
};
