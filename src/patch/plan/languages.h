// SPDX-License-Identifier: GPL-2.0-or-later
/* Each of these adds the edits for the planner's fix, or refuses. */
#pragma once

#include "patch/plan/planner.h"

void plan_c(struct planner *planner); /* and C++ */
void plan_rust(struct planner *planner);
void plan_go(struct planner *planner);

/* For the elements of an array or a collection, whose type is not the user's own. */
void wrap_go_elements(struct planner *planner);
void wrap_rust_elements(struct planner *planner);
/* Refuses if a literal of the struct that starts here lists its fields in order. */
void check_go_literals(struct planner *planner, struct source *file, const struct token *keyword);
