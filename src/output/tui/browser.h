// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings in a full-screen browser. */
#pragma once

#include "report/report_set.h"

bool browse(const struct report_set *set, struct error *error);
