// SPDX-License-Identifier: GPL-2.0-or-later
/* The cost of a group of lines, with its bounds, from all the evidence about it. */
#pragma once

#include "analyze/verdict/contention.h"

/*
 * Fills in the group from its `lines`. `witnesses` are like them but already settled, so only their
 * probes count. It may be nullptr.
 */
void estimate_cost(const struct profile *profile, struct line_group *group,
		   const line_refs *witnesses);
/* For a group that is proven contended: shares out its cost, and marks the accesses to blame. */
void assign_cost(const struct profile *profile, struct line_group *group);
