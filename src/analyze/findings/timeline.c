// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/timeline.h"

void add_to_timeline(const struct profile *profile, const struct judged_line *judged,
		     struct draft_finding *finding)
{
	struct finding *value = &finding->value;
	double heat = 0;

	vec_each (access, judged->line)
		if (access->counts)
			heat += access->weight;
	vec_each (access, judged->line) {
		if (!access->counts || access->weight <= 0)
			continue;

		u64 elapsed = access->sample->time - MIN(access->sample->time, profile->start);

		finding->slot_stakes[profile_time_slot(profile, access->sample->time)] +=
			access->weight * judged->stake / heat;
		value->first = value->last ? MIN(value->first, elapsed) : elapsed;
		value->last = MAX(value->last, elapsed);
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
			value->timeline[slot] = MIN(finding->slot_stakes[slot] / total, 1);
		if (!between_samples)
			level = value->timeline[slot];
		value->trend[slot] = level;
	}
}
