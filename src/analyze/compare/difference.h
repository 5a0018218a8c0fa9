// SPDX-License-Identifier: GPL-2.0-or-later
/* What became of each finding between two recordings. */
#pragma once

#include "analyze/compare/report_set.h"

enum outcome {
	OUTCOME_NEW,
	OUTCOME_CHANGED,
	OUTCOME_UNCHANGED,
	OUTCOME_REMAINS, /* with the same verdict, and shares that cannot be compared */
	OUTCOME_UNKNOWN,
	OUTCOME_FIXED,
	OUTCOME_COUNT
};

/* Why it proves nothing that one of the recordings lacks a finding. */
enum uncertainty {
	UNCERTAINTY_NONE,
	UNCERTAINTY_INCONCLUSIVE, /* that recording is inconclusive or incomplete */
	UNCERTAINTY_NEAR_LIMIT,	  /* the finding is about as small as that recording can show */
	UNCERTAINTY_NO_SYMBOLS,	  /* it may be there, at another offset of a rebuilt program */
	UNCERTAINTY_COUNT
};

struct change {
	const struct set_finding *old, *new; /* one may be NULL */
	enum outcome outcome;
	enum uncertainty uncertainty;
};

struct difference {
	const struct report *old, *new;
	bool same_unit; /* else one has shares of CPU time and the other of latency */
	VEC(struct change) changes;
};

/* Each set is of one report, which should have been built with `keeps_small_findings`. */
void difference_find(struct difference *difference, const struct report_set *old,
		     const struct report_set *new);
void difference_free(struct difference *difference);
