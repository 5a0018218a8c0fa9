// SPDX-License-Identifier: GPL-2.0-or-later
/* Where in the user's own source an access comes from. */
#pragma once

#include "analyze/report.h"

struct location locate_access(struct report *report, const struct access *access);
