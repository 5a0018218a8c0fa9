// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds threads that work through one array at the same time, each on its own share of every line.
 */
#pragma once

#include "analyze/profile/profile.h"

typedef VEC(struct access *) access_refs;

/* Returns the bytes after which the pattern repeats, or 0. Reorders the accesses. */
u64 find_interleaving(const struct profile *profile, access_refs *accesses);
