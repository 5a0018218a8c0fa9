// SPDX-License-Identifier: GPL-2.0-or-later
/* Elements of a type that the user cannot change are wrapped in a struct. */
#pragma once

#include "patch/plan/planner.h"

#define WRAPPED_MEMBER "value"

/*
 * Makes each `array[i]` into `array[i].value` in C or C++, given the array's name in its
 * declaration. Refuses if it is used in any other way.
 */
void reach_through_wrapper(struct planner *planner, struct source *file,
			   const struct token *declared, bool is_seen_by_other_files);
/* The same for a member. Every mention of its name counts as a use. */
void reach_through_member(struct planner *planner, struct source *file,
			  const struct token *declared);
/* For a vector's `(count)` or `(count, 0)`. Drops the zero, and refuses anything else. */
void check_only_count_is_given(struct planner *planner, const struct source *file,
			       const struct token *arguments);
/* Says why the fix's type is not wrapped. */
void refuse_to_wrap(struct planner *planner);
void refuse_whole_use(struct planner *planner, const struct source *file, const struct token *use);

/* The `a` of `a[0].b->use`. */
const struct token *start_of_path(const struct token *use);
/* Whether this token stands between the brackets, and not within an inner pair. */
bool has_inside(const struct token *bracket, const char *text);
