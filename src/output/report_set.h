// SPDX-License-Identifier: GPL-2.0-or-later
/* Several recordings as one report, the difference between two, and findings for code review. */
#pragma once

#include "analyze/compare/difference.h"
#include "analyze/compare/gate.h"
#include "output/json/report.h"
#include "output/text/report.h"

void print_report_set(const struct terminal *terminal, const struct report_set *set,
		      const struct text_options *options);
json_t *report_set_json(const struct report_set *set);
void print_difference(const struct terminal *terminal, const struct difference *difference);
json_t *difference_json(const struct difference *difference);
/* False sharing of at least `threshold` is an error, and anything else a note. */
json_t *report_set_sarif(const struct report_set *set, double threshold);
