// SPDX-License-Identifier: GPL-2.0-or-later
/* What the planners for C and C++ share. */
#pragma once

#include "patch/plan/c_syntax.h"

/* `alignas(64)` or the like. Also adds the include that it needs at `use`. */
const char *c_alignment_specifier(struct planner *planner, struct source *file,
				  const struct token *use);
/* Raises an `alignas(16)` or `aligned(16)` in [from, to). False if there is none. */
bool c_raise_existing(struct planner *planner, const struct source *file, const struct token *from,
		      const struct token *to);
/* Refuses if it fails. */
bool c_find_variable(struct planner *planner, const struct fix_part *variable, struct source **file,
		     struct declaration *found);
/* Refuses or warns if the file's C++ may be too old to allocate aligned types. */
void c_check_new_aligns(struct planner *planner, const struct source *file);
/* For a type that gains alignment: changes its allocations, or refuses if it must stay as it is. */
void c_follow_new_layout(struct planner *planner, const struct record *record);

/* Pads elements whose type is not the user's. */
void c_wrap_elements(struct planner *planner);
