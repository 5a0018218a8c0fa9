// SPDX-License-Identifier: GPL-2.0-or-later
/* Several recordings as one report, the difference between two, and findings for code review. */
#pragma once

#include "analyze/compare/difference.h"
#include "analyze/compare/gate.h"
#include "output/json/report.h"
#include "output/text/report.h"

void print_survey(const struct terminal *terminal, const struct survey *survey,
		  const struct text_options *options);
json_t *survey_json(const struct survey *survey);
void print_difference(const struct terminal *terminal, const struct difference *difference);
json_t *difference_json(const struct difference *difference);
/* False sharing of at least `threshold` is an error, and anything else a note. */
json_t *survey_sarif(const struct survey *survey, double threshold);
