// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as JSON. */
#pragma once

#include "analyze/report.h"
#include "output/json/json.h"

json_t *summary_json(const struct summary *summary);
json_t *finding_json(const struct report *report, const struct finding *finding);
json_t *line_json(const struct report *report, const struct report_line *line, size_t finding);
json_t *report_json(const struct report *report);
