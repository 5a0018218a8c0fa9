// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings of one or more reports, with those of the same cause brought together. */
#pragma once

#include "analyze/report.h"

struct set_finding {
	const struct report *report; /* where it cost most */
	const struct finding *finding;
	double share; /* of all the reports together */
	u32 reports;  /* that have it */
	bool accepted;
};

struct report_set {
	VEC(const struct report *) reports;
	VEC(struct set_finding) findings; /* worst first */
	enum status status;
	bool conclusive; /* every report is */
};

/* Call it once the reports are in. */
void report_set_gather(struct report_set *set);
/* The cause that a finding of another report belongs to, by its key. NULL if there is none. */
const struct set_finding *report_set_find(const struct report_set *set,
					  const struct finding *finding);
void report_set_free(struct report_set *set);
