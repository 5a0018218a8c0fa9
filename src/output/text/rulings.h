// SPDX-License-Identifier: GPL-2.0-or-later
/* What `memc2c check` says after the report. */
#pragma once

#include "analyze/compare/accept.h"
#include "output/text/terminal.h"

/* A line for each finding: whether it fails, and its key. */
void print_rulings(const struct terminal *terminal, const struct report_set *set, double threshold);
/* `path` is that of the accept file. */
void print_unmatched_lines(const struct terminal *terminal, const char *path,
			   const struct unmatched_lines *unmatched);
