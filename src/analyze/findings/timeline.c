// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/timeline.h"

void add_to_timeline(const struct profile *profile, const struct line_group *group,
		     struct draft_finding *finding)
{
	struct finding *value = &finding->value;

	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		finding->slot_costs[slot] += group->slot_costs[slot];
	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			/* A line that is only stored to may have hits and no samples. */
			if (!access->contended || (access->weight <= 0 && group->heat > 0))
				continue;

			u64 elapsed =
				access->sample->time - MIN(access->sample->time, profile->start);

			value->first = value->last ? MIN(value->first, elapsed) : elapsed;
			value->last = MAX(value->last, elapsed);
		}
	}
}

void finish_timeline(const struct profile *profile, struct draft_finding *finding)
{
	struct finding *value = &finding->value;
	u64 duration = profile->end - profile->start;
	double level = 0;

	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double total = profile->slot_weights[slot];
		bool between_samples = total <= 0 && duration < SECOND &&
				       duration / TIME_SLOTS * slot < value->last;

		if (total > 0)
			value->timeline[slot] = MIN(finding->slot_costs[slot] / total, 1);
		if (!between_samples)
			level = value->timeline[slot];
		value->trend[slot] = level;
	}
}
