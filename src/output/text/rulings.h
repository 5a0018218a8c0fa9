// SPDX-License-Identifier: GPL-2.0-or-later
/* What `memc2c check` says after the report. */
#pragma once

#include "output/text/terminal.h"
#include "report/report_set.h"

/* A line for each finding: whether it fails, and its key. */
void print_rulings(const struct terminal *terminal, const struct report_set *set);
/* `path` is that of the accept file. */
void print_unmatched_lines(const struct terminal *terminal, const char *path,
			   const struct unmatched_lines *unmatched);
