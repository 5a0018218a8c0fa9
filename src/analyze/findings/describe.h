// SPDX-License-Identifier: GPL-2.0-or-later
/* Says who uses which bytes of a line, and from where. */
#pragma once

#include "analyze/report.h"

void describe_line(struct report *report, const struct judged_line *judged,
		   const struct sharing *sharing, struct report_line *out);
void report_line_free(struct report_line *line);
