// SPDX-License-Identifier: GPL-2.0-or-later
/* Findings for code review, as SARIF 2.1.0. */
#pragma once

#include "output/json/json.h"
#include "report/report_set.h"

/* A finding that the gate failed is an error, and any other a note. */
json_t *report_set_sarif(const struct report_set *set);
