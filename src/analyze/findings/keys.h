// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives each finding a key, by which it is known again in other runs and builds. The key is the
 * name of one field, such as "slots[].count". A list of all the fields would not do, since a rarely
 * used one is sampled in some runs only.
 */
#pragma once

#include "analyze/findings/analysis.h"

/* Sets the key and the aliases of every finding. No two findings get the same one. */
void assign_keys(struct analysis *analysis);
/* Whether the key of one finding is an alias of the other. They are from different reports. */
bool keys_overlap(const struct finding *a, const struct finding *b);
