// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as single pages that need nothing else. */
#pragma once

#include "report/report_set.h"
#include "report/sleep_report.h"

void print_report_page(FILE *out, const struct report_set *set);
void print_sleep_page(FILE *out, const struct sleep_report *report);

/* For the pages. The pattern is markup; it takes %s, which is escaped, %u for a u32, and %f. */
void html(FILE *out, const char *pattern, ...) PRINTF_LIKE(2, 3);
void html_begin(FILE *out, const char *title);
void html_end(FILE *out, const remark_vec *notes);

enum {
	PAGE_COLOURS = 7
};
