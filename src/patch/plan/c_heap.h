// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes calls of malloc and its kin give memory that starts on a cache line. */
#pragma once

#include "patch/plan/c_uses.h"

/* For a type that is being aligned. Gives the number of its allocations, or refuses. */
size_t align_allocations_of(struct planner *planner, const struct type_uses *uses);
/* For the fix's site: also rounds the size up, so that no other object can join the last line. */
void align_allocation_at_site(struct planner *planner);
