// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/estimate.h"
#include <math.h>

void moments_add(struct moments *moments, double value)
{
	double step = value - moments->mean;

	moments->mean += step / (double)++moments->count;
	moments->squares += step * (value - moments->mean);
}

double standard_error(const struct moments *moments)
{
	double count = (double)moments->count;

	return count > 1 ? sqrt(moments->squares / (count - 1) / count) : 0;
}

/* The 97.5th percentile of Student's t: the Cornish-Fisher series, which needs 3 degrees of
 * freedom. */
static double student(double freedom)
{
	if (freedom < 3)
		return freedom < 2 ? 12.706 : 4.303;
	return 1.95996 +
	       (2.37227 + (2.82250 + (2.55585 + 1.58953 / freedom) / freedom) / freedom) / freedom;
}

/* Welch's interval, for the logarithm of the ratio of the means. */
struct change change_between(const struct moments *before, const struct moments *after)
{
	bool relative = before->mean > 0 && after->mean > 0;
	double old = pow(standard_error(before) / (relative ? before->mean : 1), 2),
	       new = pow(standard_error(after) / (relative ? after->mean : 1), 2);
	double middle = relative ? log(after->mean / before->mean) : after->mean - before->mean,
	       margin = 0;
	bool known = before->count > 1 && after->count > 1;

	if (known && old + new > 0)
		margin = sqrt(old + new) *
			 student(pow(old + new, 2) / (old * old / (double)(before->count - 1) +
						      new * new / (double)(after->count - 1)));
	if (relative)
		return (struct change){ expm1(middle), expm1(middle - margin),
					expm1(middle + margin), known, true };
	return (struct change){ middle, middle - margin, middle + margin, known, false };
}
