// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as text. */
#pragma once

#include "analyze/report.h"
#include "output/terminal.h"

void print_run_summary(const struct terminal *terminal, const struct report *report);
/* `brief` limits the findings, and the lines and accesses shown for each. */
void print_hot_lines(const struct terminal *terminal, const struct report *report, bool brief);
