// SPDX-License-Identifier: GPL-2.0-or-later
/* An estimate with its bounds. */
#pragma once

#include <math.h>

struct range {
	double low, best, high;
};

static inline struct range range_sum(struct range a, struct range b)
{
	return (struct range){ a.low + b.low, a.best + b.best, a.high + b.high };
}

static inline struct range range_product(struct range a, struct range b)
{
	return (struct range){ a.low * b.low, a.best * b.best, a.high * b.high };
}

/* For two estimates that err independently, and so seldom reach their bounds together. */
static inline struct range range_joint_product(struct range a, struct range b)
{
	double best = a.best * b.best;
	double below = hypot((a.best - a.low) * b.best, (b.best - b.low) * a.best);
	double above = hypot((a.high - a.best) * b.best, (b.high - b.best) * a.best);

	return (struct range){ fmax(best - below, a.low * b.low), best, best + above };
}

static inline struct range range_scaled(struct range range, double factor)
{
	return (struct range){ range.low * factor, range.best * factor, range.high * factor };
}

static inline struct range range_max(struct range a, struct range b)
{
	return (struct range){ fmax(a.low, b.low), fmax(a.best, b.best), fmax(a.high, b.high) };
}

static inline struct range range_capped(struct range range, double limit)
{
	return (struct range){ fmin(range.low, limit), fmin(range.best, limit),
			       fmin(range.high, limit) };
}
