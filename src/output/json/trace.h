// SPDX-License-Identifier: GPL-2.0-or-later
/* What each thread did when, in the trace-event JSON that Perfetto opens. */
#pragma once

#include "report/sleep_report.h"

/* The report must have its stays. */
void print_trace(FILE *out, const struct sleep_report *report);
