// SPDX-License-Identifier: GPL-2.0-or-later
/* A sleep report as text. */
#pragma once

#include "output/text/terminal.h"
#include "report/sleep_report.h"

void print_sleep_report(const struct terminal *terminal, const struct sleep_report *report,
			bool everything);
void print_timeline(FILE *out, const struct sleep_report *report);
