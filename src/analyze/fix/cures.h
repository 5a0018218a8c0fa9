// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes to how the code uses its data, as opposed to where the data lies. */
#pragma once

#include "analyze/findings/analysis.h"

/* Appends one fix for each way in which the threads need the same bytes. */
void cure_true_sharing(struct analysis *analysis, const struct draft_finding *finding,
		       fix_vec *fixes);
/* Appends a fix if the false sharing may come from storing what is already there. */
void cure_needless_stores(struct analysis *analysis, const struct draft_finding *finding,
			  fix_vec *fixes);
