// SPDX-License-Identifier: GPL-2.0-or-later
/* One or more reports, with the findings that have the same cause brought together. */
#pragma once

#include "report/report.h"
#include "report/rulings.h"

struct set_finding {
	const struct report *report; /* where it cost most */
	const struct finding *finding;
	/* Of all the reports together. `share` is the best estimate. */
	double share;
	struct range shares, false_shares;

	u32 reports; /* that have it */
	bool accepted;
	enum ruling ruling; /* if the gate has judged the set */
};

struct set_line {
	const struct report_line *line;
	size_t finding; /* its index in the set */
};

struct set_totals {
	u64 samples, threads, probes, lost;
	double whole;
	struct memory_counts counts;
};

struct report_set {
	VEC(struct report) reports;	  /* which the set owns, and the rest points into */
	VEC(struct set_finding) findings; /* worst first */
	VEC(struct set_line) lines;	  /* of one report, worst first; of several, by finding */
	struct set_totals totals;
	enum status status;
	bool conclusive; /* every report is */
};

/* A zeroed set can be freed too. */
void report_set_free(struct report_set *set);
