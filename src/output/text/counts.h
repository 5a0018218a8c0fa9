// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints counts for people, or in the fields and keys of perf stat's -x and -j. */
#pragma once

#include "count/baseline.h"

struct count_style {
	FILE *out;
	const char *separator; /* nullptr unless -x */
	bool json;
};

/* `time` is the end of an interval in seconds, or 0 for totals. */
void print_counts(const struct count_style *style, const struct results *results, double time);
/* For people only: the times of the whole run, and why any event is missing. */
void print_count_footer(const struct count_style *style, const struct results *results);
void print_comparison(const struct count_style *style, const struct baseline *before,
		      const struct baseline *after);
