// SPDX-License-Identifier: GPL-2.0-or-later
/* How many threads worked side by side. */
#pragma once

#include "analyze/profile/profile.h"

/* Leaves out those that ran alone or hardly at all, as a main thread does that starts the rest. */
u32 count_parallel_threads(const struct profile *profile);
