// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/report_set.h"

#include "analyze/findings/keys.h"

static struct cause *find_cause(struct cause *causes, size_t count, const struct finding *finding)
{
	for (size_t i = 0; i < count; i++)
		if (equal(causes[i].finding->key, finding->key))
			return &causes[i];
	for (size_t i = 0; i < count; i++)
		if (keys_overlap(causes[i].finding, finding))
			return &causes[i];
	return NULL;
}

const struct cause *survey_find(const struct survey *survey, const struct finding *finding)
{
	return find_cause(survey->causes.items, survey->causes.count, finding);
}

static int by_share(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: strcmp(x->finding->key, y->finding->key);
}

void survey_gather(struct survey *survey)
{
	double weight = 0;

	survey->conclusive = true;
	vec_each (report, &survey->reports) {
		weight += (*report)->summary.weight;
		survey->conclusive &= (*report)->summary.conclusive;
	}
	vec_each (report, &survey->reports) {
		size_t earlier = survey->causes.count;
		AUTO_VEC u32_vec counted = { 0 };

		vec_each (finding, &(*report)->findings) {
			struct cause *cause = find_cause(survey->causes.items, earlier, finding);

			if (!cause)
				cause = vec_push(&survey->causes,
						 { .report = *report, .finding = finding });
			if (finding->stake > cause->finding->stake) {
				cause->report = *report;
				cause->finding = finding;
			}
			cause->share += weight > 0 ? finding->stake / weight : 0;
			cause->reports += !u32_vec_has(&counted, cause - survey->causes.items);
			u32_vec_add(&counted, cause - survey->causes.items);
		}
	}
	if (survey->reports.count > 1)
		vec_sort(&survey->causes, by_share);
	if (survey->causes.count)
		survey->status = STATUS_CONTENDED;
	else
		survey->status = survey->conclusive ? STATUS_CLEAN : STATUS_INCONCLUSIVE;
}

void survey_free(struct survey *survey)
{
	vec_free(&survey->reports);
	vec_free(&survey->causes);
}
