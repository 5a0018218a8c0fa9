// SPDX-License-Identifier: GPL-2.0-or-later
/* Says who uses which bytes of a line, and from where. */
#pragma once

#include "analyze/findings/analysis.h"

void describe_line(struct analysis *analysis, const struct judged_line *judged,
		   enum evidence evidence, const struct sharing *sharing, struct draft_line *out);
