// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines on which a PMU saw a HITM or a peer hit, but which no finding lists. */
#pragma once

#include "analyze/findings/analysis.h"

/* Call it while the findings are still drafts. */
void list_other_lines(struct analysis *analysis);
