// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/scaling.h"

void scaling_free(struct scaling *scaling)
{
	vec_each (loss, &scaling->losses) {
		vec_free(&loss->functions);
		vec_free(&loss->waits);
		vec_free(&loss->calls);
		vec_free(&loss->kernel_functions);
		vec_free(&loss->waiters);
		vec_free(&loss->holders);
	}
	vec_free(&scaling->losses);
	vec_free(&scaling->functions);
	vec_free(&scaling->calls);
	vec_free(&scaling->runs);
	vec_free(&scaling->timeline);
	vec_free(&scaling->notes);
}
