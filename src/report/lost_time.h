// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPU time that each finding has cost over many intervals, for a bounded number of findings. */
#pragma once

#include "report/look.h"

enum {
	MAX_COUNTED_FINDINGS = 50
};

struct finding_cost {
	char *key;
	enum verdict verdict;
	double seconds;
	u64 last_seen; /* by the wall clock */
};

struct lost_time {
	VEC(struct finding_cost) findings;
	double other_seconds[VERDICT_MIXED + 1]; /* of the findings for which there was no room */
	double observed_seconds;
};

/* A finding that has not been seen for an hour gives up its place. */
void lost_time_add(struct lost_time *lost, const struct look *look);
void lost_time_free(struct lost_time *lost);
