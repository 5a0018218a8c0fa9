// SPDX-License-Identifier: GPL-2.0-or-later
/* How to part two things that share a line, in the program's language, and at what cost. */
#pragma once

#include "analyze/fix/conflicts.h"

struct fix plan_fix(struct analysis *analysis, const struct draft_finding *finding,
		    const struct conflict *conflict);
/* False unless the threads deal out the elements of a long array by turns. */
bool plan_blocks(struct analysis *analysis, const struct draft_finding *finding, struct fix *fix);
