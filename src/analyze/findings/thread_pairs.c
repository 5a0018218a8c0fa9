// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/thread_pairs.h"

#include "analyze/profile/folding.h"
#include "model/transfers.h"

enum {
	MAX_REPLAYED_SAMPLES = 4096
};

static void add_pairs(const struct profile *profile, const struct access *accesses, size_t count,
		      u64 multiple, struct finding *finding)
{
	struct line_state line = {};

	for (const struct access *access = accesses; access < accesses + count; access++) {
		u32 tid = access->sample->tid;
		u32 other = access->borrowed ? 0 : replay_among_peers(profile, &line, access);

		if (other)
			hashmap_get(&finding->pairs, { MIN(tid, other), MAX(tid, other) })
				->transfers += multiple;
	}
}

void add_thread_pairs(const struct profile *profile, const struct judged_line *judged,
		      struct finding *finding)
{
	/* The timer misses a thread that never stalls. */
	const struct line *line = judged->samples.misses > 0 && judged->line->hardware
					  ? judged->line->hardware
					  : judged->line;
	size_t runs = line->samples / MAX_REPLAYED_SAMPLES + 1;
	size_t length = line->samples / runs / runs;
	u64 multiple = (u64)llround((double)runs * folding_ratio(line));

	vec_each (trial, &judged->trials)
		if (trial->trial.ping_pong)
			add_pairs(profile, trial->items, trial->count, 1, finding);
	if (count_ping_pongs(judged))
		return;
	/* Of very many samples, evenly spread runs stand for the rest. */
	for (size_t run = 0; run < runs; run++)
		add_pairs(profile, line->items + run * line->samples / runs, length, multiple,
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
