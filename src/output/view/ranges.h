// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes one range of neighbouring elements that the same threads use alike. */
#pragma once

#include "report/report.h"

struct merged_line {
	access_vec
		accesses; /* one for each place in the source that uses a range or a lone field */
	const char *byte_map; /* with one label for each range */
};

/* Texts go into `strings`. The accesses borrow their call chains from the line. */
struct merged_line merge_ranges(const struct report *report, const struct report_line *line,
				struct pool *strings);
void merged_line_free(struct merged_line *merged);
