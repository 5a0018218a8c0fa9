// SPDX-License-Identifier: GPL-2.0-or-later
/* A sleep report as JSON. */
#pragma once

#include "output/json/json.h"
#include "report/sleep_report.h"

json_t *sleep_report_json(const struct sleep_report *report);
