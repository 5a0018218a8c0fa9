// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/survey.h"

static bool has_access_like(const struct finding *finding, const struct report_access *sought)
{
	vec_each (access, &finding->lines.items->accesses)
		if (equal(access->generic_name, sought->generic_name) &&
		    equal(access->where.function, sought->where.function))
			return true;
	return false;
}

/* A rarely used field may be sampled in one run and not in the next, and it is part of the name. */
static bool is_alike(const struct finding *a, const struct finding *b)
{
	double common = 0, all = 0;

	vec_each (access, &a->lines.items->accesses) {
		all += access->stake;
		common += (*access->generic_name || *access->where.function) &&
					  has_access_like(b, access)
				  ? access->stake
				  : 0;
	}
	return (a->verdict == VERDICT_TRUE_SHARING) == (b->verdict == VERDICT_TRUE_SHARING) &&
	       common > all / 2;
}

const struct cause *survey_find(const struct survey *survey, const struct finding *finding)
{
	vec_each (cause, &survey->causes)
		if (equal(cause->finding->name, finding->name))
			return cause;
	vec_each (cause, &survey->causes)
		if (is_alike(cause->finding, finding) && is_alike(finding, cause->finding))
			return cause;
	return NULL;
}

static int by_share(const void *a, const void *b)
{
	const struct cause *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: strcmp(x->finding->name, y->finding->name);
}

void survey_gather(struct survey *survey)
{
	double weight = 0;
	bool doubtful = false;

	vec_each (report, &survey->reports) {
		weight += (*report)->summary.weight;
		doubtful |= (*report)->summary.status == STATUS_INCONCLUSIVE;
	}
	vec_each (report, &survey->reports) {
		size_t earlier = survey->causes.count;
		AUTO_VEC u32_vec counted = { 0 };

		vec_each (finding, &(*report)->findings) {
			struct cause *cause =
				(struct cause *)survey_find(
					&(struct survey){ .causes = { survey->causes.items, earlier,
								      earlier } },
					finding)
					?: vec_push(&survey->causes,
						    { *report, finding, .share = 0 });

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
	survey->status = survey->causes.count ? STATUS_CONTENDED
			 : doubtful	      ? STATUS_INCONCLUSIVE
					      : STATUS_CLEAN;
}

void survey_free(struct survey *survey)
{
	vec_free(&survey->reports);
	vec_free(&survey->causes);
}
