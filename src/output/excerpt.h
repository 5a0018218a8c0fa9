// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of source around a finding's accesses. */
#pragma once

#include "analyze/report.h"

struct source_line {
	u32 number;
	const char *text; /* printable */
	bool marked;
};

struct excerpt {
	const struct location *where;
	VEC(struct source_line) lines;
};

struct excerpts {
	VEC(struct excerpt) all;
	const char *omission; /* a sentence on why some source is left out, or NULL */
	struct pool strings;
};

/* One for each place in the source whose file is as it was recorded, up to a few. */
struct excerpts excerpts_of(const struct report *report, const struct report_line *line);
void excerpts_free(struct excerpts *excerpts);
