// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/lost_time.h"

#include "util/clock.h"

#define LONGEST_ABSENCE (3600 * SECOND)

static void drop_absent(struct lost_time *lost, u64 wall_clock)
{
	size_t kept = 0;

	vec_each (cost, &lost->findings) {
		if (cost->last_seen + LONGEST_ABSENCE < wall_clock)
			free(cost->key);
		else
			lost->findings.items[kept++] = *cost;
	}
	lost->findings.count = kept;
}

/* nullptr if there is no room for it. */
static struct finding_cost *cost_of(struct lost_time *lost, const struct finding *finding)
{
	vec_each (cost, &lost->findings)
		if (cost->verdict == finding->verdict && equal(cost->key, finding->key))
			return cost;
	if (lost->findings.count == MAX_COUNTED_FINDINGS)
		return nullptr;
	return vec_push(&lost->findings,
			{ .key = format("%s", finding->key), .verdict = finding->verdict });
}

void lost_time_add(struct lost_time *lost, const struct look *look)
{
	drop_absent(lost, look->wall_clock);
	lost->observed_seconds += seconds(look->cpu_time);
	vec_each (entry, &look->set.findings) {
		struct finding_cost *cost = cost_of(lost, entry->finding);
		double amount = entry->share * seconds(look->cpu_time);

		if (!cost) {
			lost->other_seconds[entry->finding->verdict] += amount;
			continue;
		}
		cost->seconds += amount;
		cost->last_seen = look->wall_clock;
	}
}

void lost_time_free(struct lost_time *lost)
{
	vec_each (cost, &lost->findings)
		free(cost->key);
	vec_free(&lost->findings);
}
