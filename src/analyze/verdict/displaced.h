// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A plain store that misses retires at once and waits in a buffer. The thread stalls later, at
 * whichever store or atomic finds the buffer full.
 */
#pragma once

#include "analyze/verdict/contention.h"

/* Adds to each contended group what it may have cost at stores to other lines. */
void add_displaced_costs(struct contention *contention, const struct profile *profile);
