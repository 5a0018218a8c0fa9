// SPDX-License-Identifier: GPL-2.0-or-later
/* What repeated measurements say about a mean, and about the change between two means. */
#pragma once

#include "util/base.h"

struct moments {
	u64 count;
	double mean, squares; /* the sum of squared distances from the mean */
};

/* With a 95% confidence interval. They are fractions of the old mean, unless either mean is 0. */
struct change {
	double estimate, low, high;
	bool is_known, is_relative;
};

void moments_add(struct moments *moments, double value);
double standard_error(const struct moments *moments);
/* Needs two values on each side to be known. */
struct change change_between(const struct moments *before, const struct moments *after);

static inline bool change_is_real(struct change change)
{
	return change.is_known && (change.low > 0 || change.high < 0);
}

/* Whose turn a run is, in the order ABBA, so that drift and going first favour neither. */
static inline bool alternates_to_second(u64 run)
{
	return (run + 1) / 2 % 2;
}
