// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/difference.h"

#include "analyze/compare/report_set.h"
#include "util/clock.h"

/* Between runs of one program, a share varies by about this factor, and a small one by this sum. */
#define USUAL_FACTOR 1.3
#define USUAL_DISTANCE 0.005

/* Whether two shares of the same unit are further apart than chance would put them. */
static bool shares_differ(double a, double b)
{
	double low = MIN(a, b), high = MAX(a, b);

	return high > USUAL_FACTOR * low && high > low + USUAL_DISTANCE;
}

static enum outcome compare_causes(const struct set_finding *old, const struct set_finding *new,
				   bool same_unit)
{
	if (old->finding->verdict != new->finding->verdict)
		return OUTCOME_CHANGED;
	if (!same_unit)
		return OUTCOME_REMAINS;
	return shares_differ(old->share, new->share) ? OUTCOME_CHANGED : OUTCOME_UNCHANGED;
}

/* A key that is an offset into a program means nothing in another build of it. */
static bool may_have_moved(const struct finding *finding, const struct report_set *other)
{
	if (!finding->key_build)
		return false;
	vec_each (entry, &other->findings) {
		const struct finding *candidate = entry->finding;

		if (candidate->key_build && !equal(candidate->key_build, finding->key_build) &&
		    (candidate->verdict & finding->verdict))
			return true;
	}
	return false;
}

static enum uncertainty doubt_absence(const struct set_finding *entry,
				      const struct report_set *lacking, bool same_unit)
{
	double limit = lacking->reports.items->summary.detection_limit;

	if (!lacking->conclusive)
		return UNCERTAINTY_INCONCLUSIVE;
	if (same_unit && (entry->shares.low < limit || !shares_differ(entry->shares.low, limit)))
		return UNCERTAINTY_NEAR_LIMIT;
	if (may_have_moved(entry->finding, lacking))
		return UNCERTAINTY_NO_SYMBOLS;
	return UNCERTAINTY_NONE;
}

static bool is_reported(const struct set_finding *entry)
{
	return entry && !entry->finding->is_small;
}

static void add_change(struct difference *difference, struct change change,
		       const struct report_set *old, const struct report_set *new)
{
	if (!is_reported(change.old) && !is_reported(change.new))
		return;
	if (change.old && change.new) {
		change.outcome = compare_causes(change.old, change.new, difference->same_unit);
	} else if (change.old) {
		change.uncertainty = doubt_absence(change.old, new, difference->same_unit);
		change.outcome = change.uncertainty ? OUTCOME_UNKNOWN : OUTCOME_FIXED;
	} else {
		change.uncertainty = doubt_absence(change.new, old, difference->same_unit);
		change.outcome = change.uncertainty ? OUTCOME_UNKNOWN : OUTCOME_NEW;
	}
	change.finding = change.new ? change.new->finding : change.old->finding;
	vec_push(&difference->changes, change);
}

static bool is_listed(const struct difference *difference, const struct set_finding *old)
{
	vec_each (change, &difference->changes)
		if (change->old == old)
			return true;
	return false;
}

void difference_find(struct difference *difference, const struct report_set *old,
		     const struct report_set *new)
{
	const struct summary *before = &old->reports.items->summary;
	const struct summary *after = &new->reports.items->summary;

	*difference = (struct difference){
		.old = old->reports.items,
		.new = new->reports.items,
		.same_unit = before->by_latency == after->by_latency,
		.duration_change = seconds(after->duration) / seconds(MAX(before->duration, 1)) - 1,
	};
	vec_each (entry, &new->findings) {
		struct change change = { .old = report_set_find(old, entry->finding),
					 .new = entry };

		add_change(difference, change, old, new);
	}
	vec_each (entry, &old->findings) {
		struct change change = { .old = entry,
					 .new = report_set_find(new, entry->finding) };

		if (!is_listed(difference, entry))
			add_change(difference, change, old, new);
	}
}
