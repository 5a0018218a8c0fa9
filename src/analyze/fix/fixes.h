// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the smallest changes that would remove a finding. */
#pragma once

#include "analyze/findings/analysis.h"

void find_fixes(struct analysis *analysis, struct draft_finding *finding);
