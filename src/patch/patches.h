// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the fixes of findings into changes to the program's source. */
#pragma once

#include "patch/source/edits.h"
#include "report/report_set.h"

struct refusal {
	const struct fix *fix;
	const char *reason;
};

/* All that can be done about one finding's false sharing. Its strings are not yet printable. */
struct patch {
	const struct set_finding *finding;
	edit_vec edits;
	string_vec warnings;
	VEC(struct refusal) refusals;
};

/* Any choice of the patches can be merged. */
struct patches {
	struct project project;
	VEC(struct patch) all; /* one for each finding of the set, in its order */
};

/* The reports must have been made with `wants_whole_sources`, and must outlive the patches. */
void patches_plan(struct patches *patches, const struct report_set *set);
void patches_free(struct patches *patches);
