// SPDX-License-Identifier: GPL-2.0-or-later
/* What a PMU's samples of one line show of its changing hands. */
#pragma once

#include "util/base.h"

struct access;
struct line_state;
struct profile;

struct miss_sums {
	/* Misses while the line was changing hands. */
	double misses, miss_heat;
	double miss_time; /* of all the misses that those samples stand for */
	/* Loads from another core. */
	double transfers, transfer_heat;
};

/* The samples are consecutive ones of a line, in order of time. */
void add_misses(const struct profile *profile, const struct access *samples, size_t count,
		struct miss_sums *sums);
/* As replay_access(), but one thread that succeeds another takes nothing from it. */
u32 replay_among_peers(const struct profile *profile, struct line_state *line,
		       const struct access *access);
