// SPDX-License-Identifier: GPL-2.0-or-later
/* What became of each finding between two recordings. */
#pragma once

#include "report/report_set.h"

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
	const struct set_finding *old, *new; /* one may be nullptr */
	const struct finding *finding;	     /* the new one if there is one */
	enum outcome outcome;
	enum uncertainty uncertainty;
};

/* It points into the two sets that were compared, which must outlive it. */
struct difference {
	const struct report *old, *new;
	bool same_unit;		/* else one has shares of CPU time and the other of latency */
	double duration_change; /* 0.1 if the new run took a tenth longer */
	VEC(struct change) changes;
};

void difference_free(struct difference *difference);
