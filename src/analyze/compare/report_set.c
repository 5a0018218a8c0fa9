// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/report_set.h"

#include "analyze/findings/keys.h"

static struct set_finding *find_cause(struct set_finding *findings, size_t count,
				      const struct finding *finding)
{
	for (size_t i = 0; i < count; i++)
		if (equal(findings[i].finding->key, finding->key))
			return &findings[i];
	for (size_t i = 0; i < count; i++)
		if (keys_overlap(findings[i].finding, finding))
			return &findings[i];
	return NULL;
}

const struct set_finding *report_set_find(const struct report_set *set,
					  const struct finding *finding)
{
	return find_cause(set->findings.items, set->findings.count, finding);
}

static int by_share(const void *a, const void *b)
{
	const struct set_finding *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: strcmp(x->finding->key, y->finding->key);
}

void report_set_gather(struct report_set *set)
{
	double weight = 0;

	set->conclusive = true;
	vec_each (report, &set->reports) {
		weight += (*report)->summary.weight;
		set->conclusive &= (*report)->summary.conclusive;
	}
	vec_each (report, &set->reports) {
		size_t earlier = set->findings.count;
		AUTO_VEC u32_vec counted = { 0 };

		vec_each (finding, &(*report)->findings) {
			struct set_finding *entry =
				find_cause(set->findings.items, earlier, finding);

			if (!entry)
				entry = vec_push(&set->findings,
						 { .report = *report, .finding = finding });
			if (finding->stake > entry->finding->stake) {
				entry->report = *report;
				entry->finding = finding;
			}
			entry->share += weight > 0 ? finding->stake / weight : 0;
			entry->reports += !u32_vec_has(&counted, entry - set->findings.items);
			u32_vec_add(&counted, entry - set->findings.items);
		}
	}
	if (set->reports.count > 1)
		vec_sort(&set->findings, by_share);
	if (set->findings.count)
		set->status = STATUS_CONTENDED;
	else
		set->status = set->conclusive ? STATUS_CLEAN : STATUS_INCONCLUSIVE;
}

void report_set_free(struct report_set *set)
{
	vec_free(&set->reports);
	vec_free(&set->findings);
}
