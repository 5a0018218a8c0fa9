// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where one thread has nearly all of a line's heat, that heat may be its own work, such as
 * uncontended atomics. How much of it is contention then depends on how often the others come.
 */
#pragma once

#include "analyze/verdict/contention.h"

/* Lowers the `part` and the `rate` of a group that probes have proven contended. */
void limit_one_sided(const struct profile *profile, struct line_group *group,
		     const struct trial_context *context);
