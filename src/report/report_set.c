// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report_set.h"

void report_set_free(struct report_set *set)
{
	vec_each (report, &set->reports)
		report_free(report);
	vec_free(&set->reports);
	vec_free(&set->findings);
	vec_free(&set->lines);
}
