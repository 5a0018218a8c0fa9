// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/fix.h"

void fix_free(struct fix *fix)
{
	vec_free(&fix->type.members);
	vec_free(&fix->parts);
	vec_free(&fix->regrouped);
}
