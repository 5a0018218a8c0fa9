// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of a report's JSON that are about cache levels, nodes and further events. */
#pragma once

#include "output/json/json.h"
#include "report/report.h"

json_t *location_json(const struct location *where);
json_t *first_touch_json(const struct first_touch *touch);
json_t *node_json(int node);
/* Adds the keys `loads`, `local_hitm` and so on to an object. */
void add_counts(json_t *object, const struct memory_counts *counts);
json_t *memory_json(const struct report *report);
json_t *numa_json(const struct report *report);
json_t *events_json(const struct report *report);
