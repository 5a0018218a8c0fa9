// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers contended lines into findings, one for each cause. */
#pragma once

#include "analyze/findings/analysis.h"

/* Leaves them in `analysis->findings`, the worst first. */
void gather_findings(struct analysis *analysis);
/* Puts the worst line first, and gives the finding the sum of their ranks. */
void rank_lines(struct draft_finding *finding, enum ranking ranking);
/* Whether it involves the threads and objects that the user asked for. */
bool matches_filters(const struct analysis *analysis, const struct draft_finding *finding);
