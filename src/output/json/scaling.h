// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a run's time went, as JSON. */
#pragma once

#include "output/json/json.h"
#include "report/report.h"

/* Null if the report has no such account. */
json_t *scaling_json(const struct report *report);
/* The same, as the document that `memc2c scale` prints. */
json_t *scale_document_json(const struct report *report);
