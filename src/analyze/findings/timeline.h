// SPDX-License-Identifier: GPL-2.0-or-later
/* When in the run a finding was at work. */
#pragma once

#include "analyze/findings/analysis.h"

/* Spreads one line's stake over the parts of the run. */
void add_to_timeline(const struct profile *profile, const struct judged_line *judged,
		     struct draft_finding *finding);
/* Turns those stakes into shares, once every line has been added. */
void finish_timeline(const struct profile *profile, struct draft_finding *finding);
