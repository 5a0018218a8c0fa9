// SPDX-License-Identifier: GPL-2.0-or-later
/* What the samples of a contended line, and of those around it, say of how its data is used. */
#pragma once

#include "analyze/findings/analysis.h"

/* Whether the bytes of the row are written by one thread at most, and read by another. */
bool has_single_writer(const struct profile *profile, const struct draft_line *line,
		       const struct draft_access *row);
/*
 * If one thread's range of memory ends on this line and another's begins: how far from there the
 * same code was seen to go. Else 0.
 */
u64 reach_of_ranges(const struct profile *profile, const struct draft_line *line);

/* Whether some thread uses two adjacent elements of the row's array, with no other in between. */
bool has_runs_of_elements(const struct draft_line *line, const struct draft_access *row);

/* Whether two threads write elements of one array by turns along the line. */
bool is_interleaved(const struct draft_line *line);

static inline bool rows_overlap(const struct draft_access *a, const struct draft_access *b)
{
	return a->value.offset < b->value.offset + b->value.size &&
	       b->value.offset < a->value.offset + a->value.size;
}
