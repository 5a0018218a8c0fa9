// SPDX-License-Identifier: GPL-2.0-or-later
/* One bug is one finding: merges the findings whose lines have the same cause. */
#pragma once

#include "analyze/findings/analysis.h"

void merge_findings_by_cause(struct analysis *analysis);
