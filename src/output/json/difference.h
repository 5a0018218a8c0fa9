// SPDX-License-Identifier: GPL-2.0-or-later
/* The difference between two recordings as JSON. */
#pragma once

#include "output/json/json.h"
#include "report/difference.h"

json_t *difference_json(const struct difference *difference);
