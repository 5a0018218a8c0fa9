// SPDX-License-Identifier: GPL-2.0-or-later
/* When in the run a finding was at work. */
#pragma once

#include "analyze/findings/analysis.h"

/* Spreads one line's cost over the parts of the run. */
void add_to_timeline(const struct profile *profile, const struct line_group *group,
		     struct draft_finding *finding);
/* Turns those costs into shares, once every line has been added. */
void finish_timeline(const struct profile *profile, struct draft_finding *finding);
