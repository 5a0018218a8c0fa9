// SPDX-License-Identifier: GPL-2.0-or-later
/* How much of the time sampled at contended accesses a repair would save. */
#pragma once

#include "analyze/verdict/contention.h"

/* Needs the group's `heat` and `part`. */
struct range saved_time(const struct profile *profile, const struct line_group *group);
/* The cost if the whole program waits for the thread that loses most. */
double cost_by_worst_thread(const struct profile *profile, const struct line_group *group);
