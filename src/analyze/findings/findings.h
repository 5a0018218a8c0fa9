// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers contended lines into findings, one for each cause. */
#pragma once

#include "analyze/findings/analysis.h"

/* Leaves them in `analysis->findings`, the worst first. */
void gather_findings(struct analysis *analysis);
