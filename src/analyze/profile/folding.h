// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a long recording's hardware samples from filling memory. A line's samples come in batches.
 * Some batches are kept, to show the order of accesses. In the others, a sample is folded into an
 * earlier one that differs only in time and latency, so that every count and sum stays exact.
 */
#pragma once

#include "analyze/profile/profile.h"

struct stand_in;

/* What a line's samples showed before they were folded. */
struct folding {
	u64 batches;
	u64 samples;
	struct miss_sums misses;
	double slot_heat[TIME_SLOTS];

	HASHMAP(struct stand_in) stand_ins;
};

/* Of how many batches one is kept. 1 means that nothing is folded. */
u64 choose_folding(const struct profile *profile, const struct loader *loader);
/* Call it before adding an access to the line. */
void fold_full_batch(const struct profile *profile, struct line *line);
/* Adds the last batch to the sums. It is kept, so the line still shows when it was last used. */
void finish_folding(const struct profile *profile, struct line *line);

/* How many samples were taken of the line for each that it holds. */
static inline double folding_ratio(const struct line *line)
{
	return line->folding ? (double)line->folding->samples / (double)line->samples : 1;
}
