// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies an accept file, which lists the findings that a project has decided to live with. */
#pragma once

#include "analyze/compare/report_set.h"

struct unmatched_line {
	u32 number;		 /* from 1 */
	const char *text;	 /* printable, and without its comment */
	const char *nearest_key; /* NULL if every finding is accepted */
};

struct unmatched_lines {
	VEC(struct unmatched_line) lines;
	struct pool strings;
};

/* Marks the causes that the file's text names. `unmatched` starts zeroed. */
void accept_findings(struct report_set *set, const char *text, struct unmatched_lines *unmatched);
void unmatched_lines_free(struct unmatched_lines *unmatched);
