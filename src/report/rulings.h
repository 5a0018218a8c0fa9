// SPDX-License-Identifier: GPL-2.0-or-later
/* What `memc2c check` makes of a run. */
#pragma once

#include "util/pool.h"

enum ruling {
	RULING_FAILS,
	RULING_ACCEPTED,
	RULING_UNDER_THRESHOLD,
	RULING_TRUE_SHARING
};

enum gate_result {
	GATE_PASSED,
	GATE_FAILED,
	GATE_INCONCLUSIVE /* nothing fails, but something that would may have gone unseen */
};

/* A line of the accept file that names no finding. */
struct unmatched_line {
	u32 number;		 /* from 1 */
	const char *text;	 /* printable, and without its comment */
	const char *nearest_key; /* nullptr if every finding is accepted */
};

struct unmatched_lines {
	VEC(struct unmatched_line) lines;
	struct pool strings;
};

void unmatched_lines_free(struct unmatched_lines *unmatched);
