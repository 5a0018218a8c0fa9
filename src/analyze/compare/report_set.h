// SPDX-License-Identifier: GPL-2.0-or-later
/* Brings together the findings of several reports that have the same cause. */
#pragma once

#include "report/report_set.h"

/* Fills in the rest of the set. Call it once, when all the reports are in. */
void report_set_gather(struct report_set *set);
/* The cause that a finding of another report belongs to, by its key. nullptr if there is none. */
const struct set_finding *report_set_find(const struct report_set *set,
					  const struct finding *finding);
