// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as single pages that need nothing else. */
#pragma once

#include "output/view/item.h"
#include "report/report_set.h"
#include "report/sleep_report.h"

void print_report_page(FILE *out, const struct report_set *set);
void print_scaling_page(FILE *out, const struct report *report);
/* The part of that page that the report's page has too. */
void print_losses_section(FILE *out, const struct report *report);
void print_sleep_page(FILE *out, const struct sleep_report *report);

/* For the pages. The pattern is markup, and whatever a conversion gives is escaped. */
void html(FILE *out, const char *pattern, ...) PRINTF_LIKE(2, 3);
void html_begin(FILE *out, const char *title);
/* Leaves out charts. */
void html_items(FILE *out, const item_vec *items);
void html_end(FILE *out, const item_vec *notes);

enum {
	PAGE_COLOURS = 7
};
