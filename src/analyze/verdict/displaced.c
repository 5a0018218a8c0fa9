// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/displaced.h"

/* Stalls fall on all of a loop's stores, so the line's own suggest up to this many times more. */
#define DISPLACED_PER_DIRECT 3.0
/* A load of bytes that were just stored may wait for the buffer too, but most loads do not. */
#define LOAD_WEIGHT 0.5
/* A thread only stores to a line if it does so this many times more often than anything else. */
#define MOSTLY 8
/* Probes cannot time accesses that are closer together than this part of a trap. */
#define RATE_RESOLUTION 0.25
/* With the usual trap of 10 us, that comes to this many transfers a nanosecond. */
#define FAST_PING_PONG 0.0004
/* In nanoseconds. A longer miss stops the processor, and so draws samples. */
#define HIDDEN_STALL 150.0

/* The time that one thread was sampled at accesses to lines which are not contended. */
struct store_time {
	u32 key; /* tid */
	float stores[TIME_SLOTS], loads[TIME_SLOTS];
};

typedef HASHMAP(struct store_time) store_map;

struct storer {
	u32 key; /* tid */
	u32 stores, others;
};

struct claim {
	double slots[TIME_SLOTS];
	double total;
	double blind_total; /* of the threads that only store to the group, and so stall nowhere on
			       it */
	double contended_time;
	double possible_time; /* likewise, had it gone on for as long as those threads ran */
};

static void leave_out(const struct profile *profile, const struct line *line, store_map *times)
{
	vec_each (access, line) {
		struct store_time *time = hashmap_get(times, access->sample->tid);
		float *slots = access->sample->kind & ACCESS_WRITE ? time->stores : time->loads;
		size_t slot = profile_time_slot(profile, access->sample->time);

		slots[slot] = fmaxf(slots[slot] - access->weight, 0);
	}
}

static void find_store_times(const struct contention *contention, const struct profile *profile,
			     store_map *times)
{
	vec_each (thread, &profile->threads) {
		struct store_time *time = hashmap_get(times, thread->key);

		memcpy(time->stores, thread->store_weights, sizeof(time->stores));
		memcpy(time->loads, thread->load_weights, sizeof(time->loads));
	}
	vec_each (group, &contention->groups)
		vec_each (judged, &group->lines)
			leave_out(profile, (*judged)->line, times);
}

static bool is_plain_store(const struct access *access)
{
	return (access->sample->kind & (ACCESS_WRITE | ACCESS_ATOMIC)) == ACCESS_WRITE;
}

/* A thread that only stores to a line may well have gone on doing so while no probe looked. */
static void add_to_claim(struct claim *claim, const struct storer *storer,
			 const struct store_time *time, size_t slot, bool was_seen, double level)
{
	bool is_blind = storer->stores > MOSTLY * storer->others;

	if (!time || !storer->stores || !(was_seen || is_blind))
		return;

	double claimed = (time->stores[slot] + is_blind * LOAD_WEIGHT * time->loads[slot]) * level;

	claim->slots[slot] += claimed;
	if (is_blind)
		claim->blind_total += was_seen ? claimed : claimed / 2;
}

static bool stores_in_slot(const struct profile *profile, const struct storer *storer, size_t slot)
{
	const struct thread *thread = hashmap_find(&profile->threads, storer->key);

	return storer->stores && thread && thread->slot_samples[slot];
}

/* The store time of the threads that make plain stores to the group, while it is contended. */
static struct claim find_claim(const struct profile *profile, const struct line_group *group,
			       const store_map *stores)
{
	AUTO_HASHMAP HASHMAP(struct storer) storers = {};
	double slot_length = (double)(profile->end - profile->start) / TIME_SLOTS;
	size_t first = TIME_SLOTS, last = 0;
	struct claim claim = {};

	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			if (!access->contended)
				continue;
			first = MIN(first, profile_time_slot(profile, access->sample->time));
			last = MAX(last, profile_time_slot(profile, access->sample->time));
			if (is_plain_store(access))
				hashmap_get(&storers, access->sample->tid)->stores++;
			else
				hashmap_get(&storers, access->sample->tid)->others++;
		}
	}
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		bool was_seen = slot >= first && slot <= last, may_be_stored_to = false;

		vec_each (storer, &storers) {
			add_to_claim(&claim, storer, hashmap_find(stores, storer->key), slot,
				     was_seen, group->levels[slot]);
			may_be_stored_to |= stores_in_slot(profile, storer, slot);
		}
		if (may_be_stored_to)
			claim.possible_time += slot_length * group->levels[slot];
		claim.total += claim.slots[slot];
		if (claim.slots[slot] > 0)
			claim.contended_time += slot_length * group->levels[slot];
	}
	return claim;
}

/* The stores may have been slow anyway, so the range is wide. */
static struct range estimate_displaced(const struct profile *profile,
				       const struct line_group *group, const struct claim *claim)
{
	const struct machine *machine = &profile->machine;
	double each = machine->transfer_time * claim->contended_time * (double)group->line_count;
	double fastest_timed = 1 / (RATE_RESOLUTION * machine->trap_time);
	double certain = fmin(group->rate, fastest_timed) * each;
	double possible = 2 * TRANSFER_SPREAD * group->rate * each;
	double likely = fmax(DISPLACED_PER_DIRECT * group->cost.best, 2 * certain);
	struct range cost = { fmin(certain, claim->total / 4), fmin(likely, claim->total / 2),
			      claim->total };

	cost = range_max(cost, (struct range){ fmin(claim->blind_total / 8, 2 * certain),
					       claim->blind_total / 2, 0 });
	return range_capped(cost, possible);
}

/*
 * The processor works on past a plain access that misses. Its cost may then be mispredicted
 * branches and lost overlap, which samples show at no access at all. That matters where transfers
 * are too fast to be timed. Each can hold up two threads.
 */
static double most_hidden_cost(const struct line_group *group, const struct claim *claim)
{
	if (group->rate < FAST_PING_PONG)
		return 0;
	return 2 * FAST_PING_PONG * claim->possible_time * HIDDEN_STALL;
}

void add_displaced_costs(struct contention *contention, const struct profile *profile)
{
	AUTO_HASHMAP store_map stores = {};
	AUTO_VEC VEC(struct claim) claims = {};
	double available = 0, claimed = 0;

	if (profile->by_latency)
		return;
	find_store_times(contention, profile, &stores);
	vec_each (time, &stores)
		for (size_t slot = 0; slot < TIME_SLOTS; slot++)
			available += time->stores[slot] + LOAD_WEIGHT * time->loads[slot];
	vec_each (group, &contention->groups) {
		const struct claim *claim = vec_push(&claims, find_claim(profile, group, &stores));

		if (group->rate > 0 && claim->total > 0)
			group->displaced = estimate_displaced(profile, group, claim);
		claimed += group->displaced.high;
		group->cost.high += fmax(most_hidden_cost(group, claim) - group->displaced.high, 0);
	}
	vec_each (group, &contention->groups) {
		const struct claim *claim = &claims.items[group - contention->groups.items];

		if (!claims.items || group->displaced.high <= 0)
			continue;
		/* One stall has one cause. */
		group->displaced = range_scaled(group->displaced, fmin(available / claimed, 1));
		group->cost = range_sum(group->cost, group->displaced);
		for (size_t slot = 0; slot < TIME_SLOTS; slot++)
			group->slot_costs[slot] +=
				(float)(group->displaced.best * claim->slots[slot] / claim->total);
		vec_each (judged, &group->lines)
			(*judged)->cost += group->displaced.best / (double)group->lines.count;
	}
}
