// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a run's time went, as text. */
#pragma once

#include "output/text/terminal.h"
#include "report/report.h"

/* The headline, the runs of a sweep, and the table of losses. */
void print_losses(const struct terminal *terminal, const struct report *report);
void print_hottest_functions(const struct terminal *terminal, const struct scaling *scaling,
			     bool brief);
