// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/rulings.h"

void unmatched_lines_free(struct unmatched_lines *unmatched)
{
	vec_free(&unmatched->lines);
	pool_free(&unmatched->strings);
}
