// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/folding.h"

enum {
	BATCH_SIZE = 64,
	/* About this many sampled misses stay in the batches that are kept. */
	KEPT_MISSES = 1 << 15,
	/* A float holds every whole number up to this. */
	LARGEST_SUM = 1 << 24
};

/* The access that takes in all the others like it. Its sums are kept here, where they are near. */
struct stand_in {
	struct {
		u64 ip, callers, user, manner;
	} key;
	u32 number; /* in the line, from 1 */
	u32 folded, latency;
	float weight;
};

u64 choose_folding(const struct profile *profile, const struct loader *loader)
{
	/* Probes are read against the time of each sample. */
	if (!profile->by_latency || profile->probes)
		return 1;
	return MAX(loader->misses / KEPT_MISSES, 1);
}

static void add_batch_to_sums(const struct profile *profile, struct line *line)
{
	struct folding *folding = line->folding;
	const struct line batch = { .items = line->items + line->settled,
				    .count = line->count - line->settled };

	add_misses(profile, batch.items, batch.count, &folding->misses);
	vec_each (access, &batch)
		folding->slot_heat[profile_time_slot(profile, access->sample->time)] +=
			access->weight;
	folding->samples += batch.count;
}

/* The key is put together in whole words, since it is hashed and compared in them. */
static struct stand_in *stand_in_for(const struct profile *profile, struct folding *folding,
				     const struct access *access)
{
	const struct sample *sample = access->sample;
	u64 offset = access_offset(profile, access);
	bool is_selected = is_selected_time(profile, sample->time);

	return hashmap_get(&folding->stand_ins,
			   { .ip = sample->ip,
			     .callers = (u64)access->code_mapping << 32 | sample->stack,
			     .user = (u64)sample->tid << 32 | sample->cpu,
			     .manner = offset << 32 | (u64)access->size << 24 |
				       access->class << 16 | sample->kind << 8 | is_selected });
}

/* False if there is nothing to fold it into, or the sums would no longer be exact. */
static bool take_in(struct stand_in *stand_in, const struct access *access)
{
	if (!stand_in->number || stand_in->folded >= LARGEST_SUM ||
	    (u64)stand_in->latency + access->sample->latency >= LARGEST_SUM ||
	    stand_in->weight + access->weight >= LARGEST_SUM)
		return false;
	stand_in->latency += access->sample->latency;
	stand_in->weight += access->weight;
	stand_in->folded++;
	return true;
}

static void store_sums(struct line *line, const struct stand_in *stand_in)
{
	struct access *access = &line->items[stand_in->number - 1];

	access->sample->latency = stand_in->latency;
	access->weight = stand_in->weight;
	access->folded = stand_in->folded;
}

static void fold_batch(const struct profile *profile, struct line *line)
{
	size_t kept = line->settled;

	for (size_t i = kept; i < line->count; i++) {
		const struct access *access = &line->items[i];
		struct stand_in *stand_in = stand_in_for(profile, line->folding, access);

		if (take_in(stand_in, access))
			continue;
		if (stand_in->number)
			store_sums(line, stand_in);
		line->items[kept++] = *access;
		stand_in->number = kept;
		stand_in->folded = 0;
		stand_in->latency = access->sample->latency;
		stand_in->weight = access->weight;
	}
	line->count = kept;
}

void fold_full_batch(const struct profile *profile, struct line *line)
{
	if (line->count - line->settled < BATCH_SIZE)
		return;
	if (!line->folding)
		line->folding = NEW(struct folding);
	add_batch_to_sums(profile, line);
	if (line->folding->batches++ % profile->batches_per_kept)
		fold_batch(profile, line);
	line->settled = line->count;
}

void finish_folding(const struct profile *profile, struct line *line)
{
	if (!line->folding)
		return;
	add_batch_to_sums(profile, line);
	vec_each (stand_in, &line->folding->stand_ins)
		store_sums(line, stand_in);
	hashmap_free(&line->folding->stand_ins);
	line->capacity = line->count;
	line->items = checked(reallocarray(line->items, line->count, sizeof(*line->items)));
}
