// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as JSON. */
#pragma once

#include "output/json/json.h"
#include "report/report_set.h"

json_t *notes_json(const remark_vec *notes);
json_t *summary_json(const struct report *report);
json_t *report_set_json(const struct report_set *set);
