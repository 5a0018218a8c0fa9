// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the threads and the words of a probe. Each thread has only four traps. */
#pragma once

#include "record/contention/candidates.h"
#include "tracer/tracer.h"

enum {
	HIT_LIMIT = 8
};

struct probe_plan {
	struct trap items[MAX_TRAPS];
	size_t count;	  /* 0 if there are too few threads */
	u32 eligible;	  /* threads that could have been chosen */
	u64 active_since; /* set by the caller: threads with no sample since then are left out */
	u32 rotation;	  /* lasts from plan to plan, so that all threads get their turn */
	u32 swept;	  /* the words that the first probes of recent lines watched */
};

/* Breakpoints that give the addresses which an instruction uses. */
void plan_breakpoints(struct probe_plan *plan, const struct spaces *spaces,
		      const struct candidate_site *site);
/* Watchpoints that show who uses a line. `expects_others` if lines like it have been shared. */
void plan_watchpoints(struct probe_plan *plan, const struct spaces *spaces,
		      struct candidate_line *line, bool expects_others);
