// SPDX-License-Identifier: GPL-2.0-or-later
/* Lays out a struct so that the members in conflict are on different lines. */
#pragma once

#include "analyze/fix/conflicts.h"

/* Completes a fix whose language and alignment are set. */
void part_members(struct analysis *analysis, const struct conflict *conflict, struct fix *fix);
