// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a draft of a finding from each group of contended lines. */
#pragma once

#include "analyze/findings/analysis.h"

/* Leaves them in `analysis->findings`, to be merged by cause. */
void draft_findings(struct analysis *analysis);
