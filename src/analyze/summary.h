// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes the run as a whole, and decides what a report without findings proves. */
#pragma once

#include "analyze/report.h"

void summarize(struct report *report, const struct report_options *options);
