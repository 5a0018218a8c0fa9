// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/contention.h"

#include <math.h>

enum {
	/* Chance can put a rare neighbour's burst inside one probe, but hardly in this many. */
	CONVINCING_FIGHTS = 3,
	AMONG_PROBES = 8,
	CONVINCING_CALMS = 4,
	CONVINCING_SAMPLE_FIGHTS = 2,
	SUSPICIOUS_HANDOVERS = 4,
};

#define ROUND_GAP (25 * MILLISECOND)
#define FULLY_PARALLEL 0.7
#define SUSPICIOUS_SHARE 0.05

/* Probes that followed each other closely. */
struct probe_round {
	u64 start, end;
	bool shared;
};

typedef VEC(struct probe_round) round_vec;

static bool fights_are_convincing(const episode_vec *probes)
{
	size_t recent = 0;

	for (size_t i = 0; i < probes->count; i++) {
		recent += probes->items[i].fight;
		recent -= i >= AMONG_PROBES && probes->items[i - AMONG_PROBES].fight;
		if (recent >= CONVINCING_FIGHTS)
			return true;
	}
	return false;
}

/* Probes that would have seen a fight, had there been one. */
static size_t count_calms(const struct profile *profile, const episode_vec *probes)
{
	size_t calms = 0;

	if (recording_number(profile->recording, "probe_span") < profile->line_size)
		return 0;

	vec_each (episode, probes)
		calms += !episode->fight &&
			 (episode->transfers ||
			  episode->probe->threads >= episode->probe->eligible) &&
			 activity_parallel_share(&profile->activity, episode_time(episode)) >=
				 FULLY_PARALLEL;
	return calms;
}

static void find_rounds(const episode_vec *probes, round_vec *rounds)
{
	vec_each (episode, probes) {
		const struct probe *probe = episode->probe;

		if (!rounds->count || probe->armed - vec_last(rounds)->end > ROUND_GAP)
			vec_push(rounds, { .start = probe->armed });
		vec_last(rounds)->end = probe->disarmed;
		vec_last(rounds)->shared |= episode->transfers > 1;
	}
}

/* A line can be hot for a whole run and contended for a part, so each sample asks the nearest
 * round. */
static void count_samples_near_sharing(const struct line *line, const episode_vec *probes)
{
	AUTO_VEC round_vec rounds = { 0 };
	size_t near = 0;

	find_rounds(probes, &rounds);
	for (size_t i = 0; rounds.count && i < line->samples; i++) {
		u64 time = line->items[i].sample->time;

		while (near + 1 < rounds.count &&
		       time > rounds.items[near].end / 2 + rounds.items[near + 1].start / 2)
			near++;
		line->items[i].counts = rounds.items[near].shared;
	}
}

static int by_rate(const void *a, const void *b)
{
	return COMPARE(((const struct episode *)a)->rate, ((const struct episode *)b)->rate);
}

static void keep_fights(struct judged_line *judged, const episode_vec *episodes)
{
	judged->fights.count = 0;
	vec_each (episode, episodes)
		if (episode->fight)
			vec_push(&judged->fights, *episode);
	vec_sort(&judged->fights, by_rate);
	judged->rate =
		judged->fights.count ? judged->fights.items[judged->fights.count / 2].rate : 0;
}

static double counted_stake(const struct judged_line *judged)
{
	const struct line *line = judged->line;
	u64 first = UINT64_MAX, last = 0;
	double heat = 0;

	for (const struct access *access = line->items; access < line->items + line->samples;
	     access++) {
		if (!access->counts || access->weight <= 0)
			continue;
		heat += access->weight;
		first = MIN(first, access->sample->time - access->sample->period);
		last = access->sample->time;
	}
	return heat > 0 ? bounded_stake(heat, judged->rate, last - first) : 0;
}

static bool is_undecided(const struct profile *profile, const struct line *line,
			 const episode_vec *probes)
{
	size_t handovers = 0;
	double serial_heat = 0;
	bool written = false;

	if (line->heat < SUSPICIOUS_SHARE * profile->weight)
		return false;
	vec_each (access, line) {
		written |= access->sample->kind & ACCESS_WRITE;
		handovers += access > line->items &&
			     access->sample->tid != access[-1].sample->tid &&
			     profile_threads_coexist(profile, access->sample->tid,
						     access[-1].sample->tid);
		if (activity_parallel_share(&profile->activity, access->sample->time) <
		    FULLY_PARALLEL)
			serial_heat += access->weight;
	}
	return written && handovers >= SUSPICIOUS_HANDOVERS &&
	       (serial_heat > line->heat / 2 || (!probes->count && handovers >= line->samples / 4));
}

static void judge_line(const struct profile *profile, struct judged_line *judged)
{
	const struct line *line = judged->line;
	AUTO_VEC episode_vec probes = { 0 }, runs = { 0 };
	size_t sample_fights = 0;

	find_probe_episodes(profile, line, &probes);
	find_sample_episodes(profile, line, &runs);
	vec_each (run, &runs)
		sample_fights += run->fight;
	judged->probes = probes.count;
	keep_fights(judged, &probes);

	if (fights_are_convincing(&probes)) {
		judged->evidence = EVIDENCE_WATCHPOINTS;
		count_samples_near_sharing(line, &probes);
	} else if (count_calms(profile, &probes) >= CONVINCING_CALMS) {
		return;
	} else if (sample_fights >= CONVINCING_SAMPLE_FIGHTS) {
		judged->evidence = EVIDENCE_SAMPLES;
		keep_fights(judged, &runs);
	} else {
		judged->undecided = is_undecided(profile, line, &probes);
		return;
	}
	/* Where both sides stall, the samples need no rate to vouch for them. */
	double stalled_together = 0;

	vec_each (run, &runs) {
		vec_each (access, run) {
			access->counts |= run->fight;
			stalled_together += run->fight ? access->weight : 0;
		}
	}
	judged->stake = fmax(counted_stake(judged), stalled_together);
}

void judge_contention(struct contention *contention, const struct profile *profile)
{
	*contention = (struct contention){ 0 };
	vec_each (line, &profile->lines) {
		struct judged_line *judged = vec_push(&contention->lines, { .line = line });

		if (line->count > 1)
			judge_line(profile, judged);
	}
	judge_cohorts(contention, profile);
}

void contention_free(struct contention *contention)
{
	vec_each (judged, &contention->lines)
		vec_free(&judged->fights);
	vec_free(&contention->lines);
	vec_free(&contention->cohorts);
}
