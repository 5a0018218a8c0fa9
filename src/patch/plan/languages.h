// SPDX-License-Identifier: GPL-2.0-or-later
/* Each of these adds the edits for the planner's fix, or refuses. */
#pragma once

#include "patch/plan/planner.h"

void plan_c(struct planner *planner); /* and C++ */
void plan_rust(struct planner *planner);
void plan_go(struct planner *planner);
