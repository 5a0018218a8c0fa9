// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes the run as a whole, and decides what a report without findings proves. */
#pragma once

#include "analyze/findings/analysis.h"

/* Call it once the findings are in the report. */
void summarize(struct analysis *analysis);
