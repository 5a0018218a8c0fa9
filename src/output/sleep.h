// SPDX-License-Identifier: GPL-2.0-or-later
/* A sleep report as text, as folded stacks and as JSON. */
#pragma once

#include "analyze/sleep/sleeps.h"
#include "output/json/json.h"
#include "output/text/terminal.h"

void print_sleep_report(const struct terminal *terminal, struct sleep_report *report,
			bool everything);
void print_timeline(FILE *out, const struct sleep_report *report);
/* "thread;outer;inner;object microseconds". */
void print_folded(FILE *out, const struct sleep_report *report);
json_t *sleep_report_json(struct sleep_report *report);
