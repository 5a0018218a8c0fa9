// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Times the pauses of a line's less busy threads where a trap goes through ptrace. A thread's run
 * between two hits is a trap and a pause. The hottest thread's runs show the trap alone.
 */
#pragma once

#include "analyze/verdict/contention.h"

/* The most of the group's heat that those threads come often enough to explain. 1 if unknown. */
struct range part_by_runs(const struct line_group *group, u32 hottest,
			  const struct trial_context *context);
