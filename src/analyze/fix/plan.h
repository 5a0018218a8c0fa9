// SPDX-License-Identifier: GPL-2.0-or-later
/* How to part two things that share a line, in the program's language, and at what cost. */
#pragma once

#include "analyze/fix/conflicts.h"

struct fix plan_fix(struct analysis *analysis, const struct draft_finding *finding,
		    const struct conflict *conflict);
/* The bytes of a line that an access uses, under a name that may be empty. */
struct fix_part part_of_access(const struct draft_access *access, const char *name);
/* A fix that says nothing but its kind. */
struct fix empty_fix(enum fix_kind kind);
