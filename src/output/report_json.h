// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as JSON. */
#pragma once

#include "analyze/report.h"
#include "output/json.h"

json_t *report_json(const struct report *report);
