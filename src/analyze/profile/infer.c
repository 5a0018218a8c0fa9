// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * When an instruction overwrites its own base register, a timer sample has no address and a
 * watchpoint hit knows only the word. Breakpoint hits at that instruction supply the rest.
 */
#include "analyze/profile/profile.h"

/* With fewer hits than this, the instruction hardly runs and the samples belong to another. */
enum {
	MIN_HITS = 3
};

struct hit_set {
	struct {
		u64 ip;
		u32 mapping, tid; /* tid 0 stands for all threads */
	} key;
	VEC(const struct access *) hits; /* in order of time */
	u32 turn;
};

typedef HASHMAP(struct hit_set) hit_sets;

static struct hit_set *find_set(hit_sets *sets, const struct access *access, u32 tid)
{
	return hashmap_find(sets, { access->sample->ip, access->code_mapping, tid });
}

/* The hits of the probe nearest in time take turns, so that samples spread as the addresses do. */
static const struct access *next_hit(struct hit_set *set, u64 time)
{
	const struct access **hits = set->hits.items;
	size_t first = vec_partition_point(&set->hits, hit, (*hit)->sample->time < time);

	if (first == set->hits.count ||
	    (first && time - hits[first - 1]->sample->time < hits[first]->sample->time - time))
		first--;

	u32 probe = hits[first]->sample->probe;
	size_t end = vec_partition_point(&set->hits, hit, (*hit)->sample->probe <= probe);

	first = vec_partition_point(&set->hits, hit, (*hit)->sample->probe < probe);
	return first < end ? hits[first + set->turn++ % (end - first)] : hits[0];
}

static void lend_address(hit_sets *sets, struct access *access)
{
	struct hit_set *all = find_set(sets, access, 0),
		       *own = find_set(sets, access, access->sample->tid);

	if (!all || all->hits.count < MIN_HITS)
		return;

	const struct access *hit = next_hit(own ?: all, access->sample->time);

	access->place = hit->place;
	access->address = hit->address;
	access->data_mapping = hit->data_mapping;
	access->borrowed = !own;
}

static const struct access *hit_in_word(struct hit_set *set, const struct access *access)
{
	for (size_t i = 0; set && i < set->hits.count; i++) {
		const struct access *hit = set->hits.items[set->turn++ % set->hits.count];

		if (hit->address / WATCH_WORD == access->address / WATCH_WORD)
			return hit;
	}
	return nullptr;
}

/* The offset within the word if the thread's hits all agree on it, as they do for a struct member.
 */
static const struct access *hit_with_usual_offset(const struct hit_set *set)
{
	if (!set)
		return nullptr;
	vec_each (hit, &set->hits)
		if (((*hit)->address ^ set->hits.items[0]->address) % WATCH_WORD)
			return nullptr;
	return set->hits.items[0];
}

static void narrow_to_byte(hit_sets *sets, struct access *access)
{
	struct hit_set *own = find_set(sets, access, access->sample->tid);
	const struct access *hit = hit_in_word(own, access) ?: hit_with_usual_offset(own);

	if (!hit)
		hit = hit_with_usual_offset(find_set(sets, access, 0));
	access->borrowed = !hit;
	if (hit) {
		access->address += hit->address % WATCH_WORD;
		access->place.position += hit->address % WATCH_WORD;
	}
}

void infer_addresses(struct profile *profile)
{
	AUTO_HASHMAP hit_sets sets = {};

	vec_each (access, &profile->accesses) {
		const struct sample *sample = access->sample;

		if (sample->origin != ORIGIN_BREAKPOINT || !access->address)
			continue;
		vec_push(&hashmap_get(&sets, { sample->ip, access->code_mapping, 0 })->hits,
			 access);
		vec_push(&hashmap_get(&sets, { sample->ip, access->code_mapping, sample->tid })
				  ->hits,
			 access);
	}
	vec_each (access, &profile->accesses) {
		if (access->sample->flags & SAMPLE_WORD_ONLY)
			narrow_to_byte(&sets, access);
		else if (!access->address && access->sample->origin == ORIGIN_TIMER)
			lend_address(&sets, access);
	}
	vec_each (set, &sets)
		vec_free(&set->hits);
}
