// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/difference.h"

void difference_free(struct difference *difference)
{
	vec_free(&difference->changes);
}
