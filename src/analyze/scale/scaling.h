// SPDX-License-Identifier: GPL-2.0-or-later
/* Accounts for the time of a run's CPUs. memc2c-scale(1) explains the method. */
#pragma once

#include "analyze/findings/analysis.h"

/* Fills the report's `scaling`. Its findings must be finished. */
void account_for_scaling(struct analysis *analysis, struct loader *loader, struct modules *modules);
