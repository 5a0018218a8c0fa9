// SPDX-License-Identifier: GPL-2.0-or-later
/* What a line's samples show without any probe. */
#pragma once

#include "analyze/profile/profile.h"
#include "util/range.h"

/* Events seen, less those that threads which take turns would give. */
struct excess {
	double sum, variance;
	double seen;
};

/* These add up over lines. */
struct sample_evidence {
	double samples;
	double lone_samples; /* the only ones of their threads */
	double stays; /* samples whose thread was on the line at its next and its last one too */
	/* Of a timer: the threads are on the line for more time than there is, or at one instant.
	 */
	struct excess crowding, coincidence;
	struct range overlapping; /* samples that would not fit into the whole span otherwise */
	/* Of a PMU: misses while the line was changing hands, and loads from another core. */
	double misses, miss_heat;
	double miss_time; /* of all the misses that those samples stand for */
	double transfers, transfer_heat;
};

struct sample_evidence read_line_samples(const struct profile *profile, const struct line *line);
void sample_evidence_add(struct sample_evidence *sum, const struct sample_evidence *more);
/* The part of the timer's samples that overlap with another thread's. All 0 without proof.
 * `share` is the part of all samples that these are. */
struct range overlapping_part(const struct sample_evidence *evidence, double share);
