// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * In a large array no line is hot, and only a few can be probed. Lines that the same instructions
 * use are therefore judged together, with the probed ones standing for the rest.
 */
#include "analyze/verdict/contention.h"
#include "analyze/verdict/stride.h"

#include <math.h>

enum {
	MIN_COHORT_LINES = 4,
	MIN_FIGHTING_LINES = 2,
	MIN_COHORT_TRANSFERS = 12
};

/* A line with more of the time than this gets probes of its own. */
#define COLD_SHARE 0.05
#define MIN_COHORT_SHARE 0.01

struct site {
	struct {
		u64 ip, mapping;
	} key;
	u32 parent; /* union-find, by position in the table */
};

typedef HASHMAP(struct site) site_map;

struct member {
	u32 root;
	struct judged_line *judged;
};

struct members {
	struct member *items;
	size_t count;
};

static u32 find_root(site_map *sites, u32 at)
{
	while (sites->items[at].parent != at)
		at = sites->items[at].parent = sites->items[sites->items[at].parent].parent;
	return at;
}

static u32 root_of(site_map *sites, const struct access *access)
{
	size_t known = sites->count;
	struct site *site = hashmap_get(sites, { access->sample->ip, access->code_mapping });

	if (sites->count > known)
		site->parent = known;
	return find_root(sites, site - sites->items);
}

/* Instructions of different threads that meet on a line work on the same data. */
static void join_sites(site_map *sites, const struct line *line)
{
	bool shared = false;

	vec_each (access, line)
		shared |= access->sample->tid != line->items->sample->tid;
	vec_each (access, line) {
		u32 first = root_of(sites, line->items), root = root_of(sites, access);

		if (shared)
			sites->items[root].parent = first;
	}
}

static int by_root(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	return COMPARE(x->root, y->root) ?: COMPARE(x->judged, y->judged);
}

/* Chao's estimate: many lines seen once and few seen twice mean that most were missed. */
static u64 estimate_lines(const struct profile *profile, const struct members *members)
{
	struct place first = members->items->judged->line->place,
		     last = vec_last(members)->judged->line->place;
	double once = 0, twice = 0;

	vec_each (member, members) {
		once += member->judged->line->samples == 1;
		twice += member->judged->line->samples == 2;
	}

	u64 estimate = members->count + (u64)(once * fmax(once - 1, 0) / (2 * (twice + 1)));

	return first.backing == last.backing
		       ? MIN(estimate, (last.position - first.position) / profile->line_size + 1)
		       : estimate;
}

static double stake_by_probes(const struct profile *profile, const struct members *members,
			      const bool *probed, const struct cohort *cohort)
{
	double heat = 0, rate = 0, watched = 0, fighting = 0;
	u64 first = UINT64_MAX, last = 0;

	vec_each (member, members) {
		const struct judged_line *judged = member->judged;
		const struct line *line = judged->line;

		heat += line->heat;
		watched += probed[line - profile->lines.items];
		fighting += judged->fights.count > 0;
		rate += judged->rate;
		first = MIN(first, line->items->sample->time);
		last = MAX(last, line->items[MAX(line->samples, 1) - 1].sample->time);
	}
	watched = fmax(watched, fighting);
	if (fighting < MIN_FIGHTING_LINES || 2 * fighting < watched)
		return 0;
	return bounded_stake(heat * fighting / watched,
			     profile->by_latency ? INFINITY
						 : rate / watched * (double)cohort->lines,
			     last - first);
}

/* One load that took its line from another core is chance. Many, by the same code, are not. */
static double stake_by_transfers(const struct members *members)
{
	double stake = 0;
	size_t transfers = 0;

	vec_each (member, members) {
		vec_each (access, member->judged->line) {
			transfers += class_is_transfer(access->class);
			stake += class_is_transfer(access->class) ? access->weight : 0;
		}
	}
	return transfers >= MIN_COHORT_TRANSFERS ? stake : 0;
}

static double stake_by_stride(const struct profile *profile, const struct members *members,
			      struct cohort *cohort)
{
	AUTO_VEC access_refs samples = { 0 };
	double stake = 0;

	vec_each (member, members)
		vec_each (access, member->judged->line)
			if (access->weight > 0 && !access->borrowed)
				vec_push(&samples, access);
	cohort->stride = find_interleaving(profile, &samples);
	vec_each (access, &samples)
		stake += cohort->stride && (*access)->counts ? (*access)->weight : 0;
	return stake;
}

/* Code such as a lock's serves unrelated data too, so a line with its own proof keeps its own name.
 */
static bool stands_alone(const struct profile *profile, const struct judged_line *judged)
{
	return judged->evidence != EVIDENCE_NONE &&
	       judged->stake >= MIN_COHORT_SHARE * profile->weight;
}

static void judge_cohort(struct contention *contention, const struct profile *profile,
			 const struct members *members, const bool *probed)
{
	struct cohort cohort = { .lines = estimate_lines(profile, members) };
	double by_probes = stake_by_probes(profile, members, probed, &cohort);
	double by_stride = stake_by_stride(profile, members, &cohort), heat = 0;

	double by_transfers = stake_by_transfers(members);

	cohort.stake = fmax(fmax(by_probes, by_stride), by_transfers);
	if (cohort.stake < MIN_COHORT_SHARE * profile->weight)
		return;
	vec_push(&contention->cohorts, cohort);
	vec_each (member, members)
		heat += member->judged->line->heat;
	vec_each (member, members) {
		struct judged_line *judged = member->judged;
		bool counted = false, transferred = false;

		if (stands_alone(profile, judged)) {
			vec_last(&contention->cohorts)->stake -=
				judged->line->heat * cohort.stake / heat;
			vec_last(&contention->cohorts)->lines--;
			continue;
		}
		vec_each (access, judged->line) {
			counted |= access->counts |=
				(by_probes > 0 && access->weight > 0) || by_transfers > 0;
			transferred |= class_is_transfer(access->class);
		}
		judged->cohort = contention->cohorts.count;
		judged->stake = judged->line->heat * cohort.stake / heat;
		if (judged->fights.count && judged->evidence == EVIDENCE_NONE)
			judged->evidence = EVIDENCE_WATCHPOINTS;
		else if (counted && cohort.stride && judged->evidence == EVIDENCE_NONE)
			judged->evidence = EVIDENCE_STRIDE;
		else if (transferred && judged->evidence == EVIDENCE_NONE)
			judged->evidence = EVIDENCE_HARDWARE;
	}
}

void judge_cohorts(struct contention *contention, const struct profile *profile)
{
	AUTO_HASHMAP site_map sites = { 0 };
	AUTO_VEC VEC(struct member) all = { 0 };
	AUTO_FREE bool *probed = allocate(profile->lines.count, sizeof(bool));

	vec_each (probe, &profile->probes) {
		const struct line *line =
			probe->watches ? profile_line(profile, probe->line) : NULL;

		if (line && parallelism_share(&profile->parallelism, probe->armed) > 0)
			probed[line - profile->lines.items] = true;
	}
	vec_each (judged, &contention->lines) {
		if (judged->line->heat >= COLD_SHARE * profile->weight ||
		    judged->evidence == EVIDENCE_HARDWARE)
			continue;
		join_sites(&sites, judged->line);
		vec_push(&all, { .judged = judged });
	}
	vec_each (member, &all)
		member->root = root_of(&sites, member->judged->line->items);
	vec_sort(&all, by_root);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && all.items[end].root == all.items[first].root)
			end++;
		if (end - first >= MIN_COHORT_LINES)
			judge_cohort(contention, profile,
				     &(struct members){ all.items + first, end - first }, probed);
	}
}
