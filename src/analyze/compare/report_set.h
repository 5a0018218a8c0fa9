// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings of one or more reports, with those of the same cause brought together. */
#pragma once

#include "analyze/report.h"

struct cause {
	const struct report *report; /* where it cost most */
	const struct finding *finding;
	double share; /* of all the reports together */
	u32 reports;  /* that have it */
	bool accepted;
};

struct survey {
	VEC(const struct report *) reports;
	VEC(struct cause) causes; /* worst first */
	enum status status;
	bool conclusive; /* every report is */
};

/* Call it once the reports are in. */
void survey_gather(struct survey *survey);
/* The cause that a finding of another report belongs to, by its key. NULL if there is none. */
const struct cause *survey_find(const struct survey *survey, const struct finding *finding);
void survey_free(struct survey *survey);
