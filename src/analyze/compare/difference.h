// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out what became of each finding between two recordings. */
#pragma once

#include "report/difference.h"

/* Each set is of one report, which should have been built with `keeps_small_findings`. */
void difference_find(struct difference *difference, const struct report_set *old,
		     const struct report_set *new);
