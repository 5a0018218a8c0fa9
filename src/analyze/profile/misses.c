// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/misses.h"

#include "analyze/profile/profile.h"
#include "model/transfers.h"

enum {
	LONGEST_RUN = 16 /* samples that are judged together */
};

#define LONGEST_GAP (250 * MILLISECOND)

u32 replay_among_peers(const struct profile *profile, struct line_state *line,
		       const struct access *access)
{
	const struct sample *sample = access->sample;
	u32 other = replay_access(line, (struct holder){ sample->tid, sample->cpu },
				  access_kind(access) & ACCESS_WRITE);

	return other && profile_threads_coexist(profile, sample->tid, other) ? other : 0;
}

/* A load from another core's cache needs no second witness. Other misses need two threads. */
static void add_run(const struct profile *profile, const struct access *run, size_t count,
		    struct miss_sums *sums)
{
	struct line_state state = {};
	u32 misses = 0, transfers = 0, replayed = 0;
	double heat = 0, time = 0;

	for (const struct access *access = run; access < run + count; access++) {
		bool transfer = class_is_transfer(access->class);

		misses += access->missed;
		transfers += transfer;
		heat += access->weight;
		time += access->missed * profile_miss_time(profile, access->sample);
		sums->transfer_heat += transfer * access->weight;
	}
	sums->transfers += transfers;
	for (size_t i = 0; misses && !transfers && replayed < 2 && i < count; i++)
		replayed += replay_among_peers(profile, &state, &run[i]) != 0;
	if (!transfers && replayed < 2)
		return;
	sums->misses += misses;
	sums->miss_heat += heat;
	sums->miss_time += time;
}

void add_misses(const struct profile *profile, const struct access *samples, size_t count,
		struct miss_sums *sums)
{
	size_t first = 0;

	for (size_t end = 1; end <= count; end++) {
		if (end < count && end - first < LONGEST_RUN &&
		    samples[end].sample->time - samples[end - 1].sample->time <= LONGEST_GAP)
			continue;
		add_run(profile, samples + first, end - first, sums);
		first = end;
	}
}
