// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/diagnosis.h"

#include "output/words/phrases.h"

enum {
	MAX_PLACES = 16
};

static int by_cost(const void *a, const void *b)
{
	const struct report_access *x = *(const struct report_access *const *)a;
	const struct report_access *y = *(const struct report_access *const *)b;

	return x->cost == y->cost ? COMPARE(x, y) : COMPARE(y->cost, x->cost);
}

access_list accesses_in_source(const struct finding *finding)
{
	access_list list = {};

	vec_each (access, &finding->lines.items->accesses)
		if (*access->where.file && access->where.line)
			vec_push(&list, access);
	vec_sort(&list, by_cost);
	list.count = MIN(list.count, MAX_PLACES);
	return list;
}

char *diagnosis_phrase(const struct set_finding *entry)
{
	AUTO_FREE char *share = cost_phrase(entry->shares);

	return format("%s, %s of %s: %s", verdict_phrase(entry->finding->verdict), share,
		      report_unit(entry->report), entry->finding->subject);
}

char *access_phrase(const struct report_access *access)
{
	return format("%s of %s in %s", kind_keyword(access->kind),
		      *access->name ? access->name : "unnamed data", access->where.function);
}
