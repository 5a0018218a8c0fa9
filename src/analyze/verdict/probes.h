// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a line's probes as trials, in the same way as the prober did. */
#pragma once

#include "analyze/profile/profile.h"
#include "model/trial.h"

struct line_trial {
	struct trial trial;
	u64 time;
	struct access *items; /* its hits */
	size_t count;
	bool line_in_use; /* a hit or a sample shows that */
	double cost; /* set by the verdict: the part of the line's cost that a ping-pong stands for
		      */
};

typedef VEC(struct line_trial) trial_vec;

/* Also sets `busy`, `updates` and `amid_traps` on the line's accesses. */
void read_line_probes(const struct profile *profile, const struct line *line, trial_vec *trials);
