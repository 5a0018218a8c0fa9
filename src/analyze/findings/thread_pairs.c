// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/thread_pairs.h"

/* Beyond this, each episode that is looked at stands for several. */
enum {
	MAX_EPISODES = 256
};

static void add_pairs(const struct profile *profile, const struct episode *episode,
		      size_t multiplicity, struct finding *finding)
{
	struct transfer_counter counter = { 0 };

	vec_each (access, episode)
		if (!access->borrowed && takes_line_from_rival(profile, &counter, access))
			hashmap_get(&finding->pairs, { MIN(counter.last_tid, counter.other_tid),
						       MAX(counter.last_tid, counter.other_tid) })
				->transfers += multiplicity;
}

void add_thread_pairs(const struct profile *profile, const struct judged_line *judged,
		      struct finding *finding)
{
	const struct line *line = judged->line;

	for (size_t i = 0, step = judged->fights.count / MAX_EPISODES + 1; i < judged->fights.count;
	     i += step)
		add_pairs(profile, &judged->fights.items[i], step, finding);
	if (!judged->fights.count)
		add_pairs(profile,
			  &(struct episode){ .items = line->items, .count = line->samples }, 1,
			  finding);
}

static int by_transfers(const void *a, const void *b)
{
	const struct thread_pair *x = a, *y = b;

	if (x->transfers != y->transfers)
		return COMPARE(y->transfers, x->transfers);
	return COMPARE(x->key.first, y->key.first) ?: COMPARE(x->key.second, y->key.second);
}

void rank_thread_pairs(struct finding *finding)
{
	hashmap_sort(&finding->pairs, by_transfers);
}
