// SPDX-License-Identifier: GPL-2.0-or-later
/* Metrics in Prometheus's text format. memc2c-top(1) documents them. */
#pragma once

#include "report/lost_time.h"

/* `target` labels every series, so that the files of several runs of `top` can lie side by side. */
void print_metrics(FILE *out, const char *target, const struct lost_time *lost,
		   const struct look *look);
