// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/contention.h"

#include <math.h>

enum {
	/* Chance can put a rare neighbour's burst inside one probe, but hardly in this many. */
	CONVINCING_FIGHTS = 3,

	CONVINCING_CALMS = 4,
	CONVINCING_MISSES = 4,
	CONVINCING_SAMPLE_FIGHTS = 2,
	SUSPICIOUS_HANDOVERS = 4,
	/* Threads that work in step are caught together in at least one probe of this many. */
	PROBES_PER_CATCH = 8,
	CONVINCING_TURNS = 2 * PROBES_PER_CATCH,
};

#define ROUND_GAP (25 * MILLISECOND)
#define FULLY_PARALLEL 0.7
#define SUSPICIOUS_SHARE 0.05

/* Probes that followed each other closely. */
struct probe_round {
	u64 start, end;
	u32 fights, handovers; /* probes with a ping-pong, and with threads one after the other */
	bool shared;
};

typedef VEC(struct probe_round) round_vec;

/* Traps stretch a thread's turn on a line, so threads that take turns overlap in a few probes. */
static bool fights_are_convincing(const round_vec *rounds, size_t probes)
{
	u32 fights = 0, handovers = 0;

	vec_each (round, rounds) {
		if (round->fights >= CONVINCING_FIGHTS && round->fights > round->handovers)
			return true;
		fights += round->fights;
		handovers += round->handovers;
	}
	/* With more threads than CPUs, many probes watch the words of threads that are not running.
	 */
	return fights > handovers && (fights >= 2 * CONVINCING_FIGHTS ||
				      (fights >= CONVINCING_FIGHTS && 4 * fights >= probes));
}

/* The step in which threads start is only partly parallel, so the next may speak for it. */
static bool is_fully_parallel(const struct profile *profile, u64 time)
{
	return fmax(parallelism_share(&profile->parallelism, time),
		    parallelism_share(&profile->parallelism, time + PARALLELISM_STEP)) >=
	       FULLY_PARALLEL;
}

/* Whether enough probes would have seen a fight, had there been one. */
static bool is_calm(const struct profile *profile, const struct judged_line *judged,
		    const episode_vec *probes)
{
	size_t calms = 0;

	if (recording_number(profile->recording, "probe_span") < profile->line_size)
		return false;

	vec_each (episode, probes)
		calms += (episode->handover ||
			  (!episode->transfers && episode->probe->threads > 1 &&
			   episode->probe->threads >= episode->probe->eligible)) &&
			 is_fully_parallel(profile, episode_time(episode));
	return calms >= CONVINCING_CALMS + judged->fights.count / 2;
}

static void find_rounds(const episode_vec *probes, round_vec *rounds)
{
	vec_each (episode, probes) {
		const struct probe *probe = episode->probe;

		if (!rounds->count || probe->armed - vec_last(rounds)->end > ROUND_GAP)
			vec_push(rounds, { .start = probe->armed });
		vec_last(rounds)->end = probe->disarmed;
		vec_last(rounds)->fights += episode->fight;
		vec_last(rounds)->handovers += episode->handover;
		vec_last(rounds)->shared |= episode->transfers > 1;
	}
}

/* A line can be hot for a whole run and contended for a part, so each sample asks the nearest
 * round. */
static void count_samples_near_sharing(const struct line *line, const round_vec *rounds)
{
	const struct probe_round *near = rounds->items;

	for (size_t i = 0; i < line->samples; i++) {
		while (near < vec_last(rounds) &&
		       line->items[i].sample->time > near->end / 2 + near[1].start / 2)
			near++;
		line->items[i].counts = near->shared;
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
	if (episodes->count && episodes->items->probe)
		vec_sort(&judged->fights, by_rate);
	judged->rate =
		judged->fights.count ? judged->fights.items[judged->fights.count / 2].rate : 0;
}

static double counted_stake(const struct profile *profile, const struct judged_line *judged)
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
	return heat > 0 && !profile->by_latency ? bounded_stake(heat, judged->rate, last - first)
						: heat;
}

static bool is_undecided(const struct profile *profile, const struct judged_line *judged,
			 const episode_vec *probes)
{
	const struct line *line = judged->line;
	size_t handovers = 0;
	double serial_heat = 0;
	bool written = false;

	if (line->heat < SUSPICIOUS_SHARE * profile->weight)
		return false;
	if (judged->fights.count > 1 && judged->fights.count * PROBES_PER_CATCH >= probes->count)
		return true;
	if (is_calm(profile, judged, probes))
		return false;
	vec_each (access, line) {
		written |= access->sample->kind & ACCESS_WRITE;
		handovers += access > line->items &&
			     access->sample->tid != access[-1].sample->tid &&
			     profile_threads_coexist(profile, access->sample->tid,
						     access[-1].sample->tid);
		if (!is_fully_parallel(profile, access->sample->time))
			serial_heat += access->weight;
	}
	return written && handovers >= SUSPICIOUS_HANDOVERS &&
	       (serial_heat > line->heat / 2 || (!probes->count && handovers >= line->samples / 4));
}

enum reading {
	READS_CALM,
	READS_UNCLEAR,
	READS_CONTENDED
};

/*
 * For a line on which samples of several threads alternate, though probes saw too few fights.
 * Either the threads take turns, or they work side by side between barriers: a probe takes one of
 * them off its CPU, and the others are at the barrier before it is back.
 */
static enum reading read_alternation(const struct profile *profile,
				     const struct judged_line *judged, const episode_vec *probes,
				     const episode_vec *runs)
{
	size_t fights = judged->fights.count, turns = 0, parallel_turns = 0, handovers = 0;
	bool calm = is_calm(profile, judged, probes);

	vec_each (episode, probes) {
		turns += episode->in_turn;
		handovers += episode->handover;
		parallel_turns +=
			episode->in_turn && is_fully_parallel(profile, episode_time(episode));
	}
	/* Long turns can beat with the timer, and then samples say nothing. */
	if (calm && 2 * handovers > turns + fights)
		return READS_CALM;
	if (samples_overlap(judged->line, runs) ||
	    (fights > 1 && fights * PROBES_PER_CATCH >= turns))
		return READS_CONTENDED;
	if (turns >= PROBES_PER_CATCH)
		return !fights && parallel_turns >= CONVINCING_TURNS ? READS_CALM : READS_UNCLEAR;
	return calm ? READS_CALM : READS_CONTENDED;
}

static void judge_line(const struct profile *profile, struct judged_line *judged)
{
	const struct line *line = judged->line;
	AUTO_VEC episode_vec probes = { 0 }, runs = { 0 };
	AUTO_VEC round_vec rounds = { 0 };
	size_t sample_fights = 0;

	find_probe_episodes(profile, line, &probes);
	find_sample_episodes(profile, line, &runs);
	vec_each (run, &runs)
		sample_fights += !run->fight ? 0 : profile->by_latency ? run->misses : 1;
	judged->probes = probes.count;
	keep_fights(judged, &probes);

	find_rounds(&probes, &rounds);
	if (fights_are_convincing(&rounds, probes.count)) {
		judged->evidence = EVIDENCE_WATCHPOINTS;
		count_samples_near_sharing(line, &rounds);
	} else if (profile->by_latency) {
		if (sample_fights < CONVINCING_MISSES)
			return;
		judged->evidence = EVIDENCE_HARDWARE;
		keep_fights(judged, &runs);
	} else if (sample_fights >= CONVINCING_SAMPLE_FIGHTS) {
		enum reading reading = read_alternation(profile, judged, &probes, &runs);

		judged->undecided = reading == READS_UNCLEAR &&
				    line->heat >= SUSPICIOUS_SHARE * profile->weight;
		if (reading != READS_CONTENDED)
			return;
		judged->evidence = EVIDENCE_SAMPLES;
		keep_fights(judged, &runs);
	} else {
		judged->undecided = is_undecided(profile, judged, &probes);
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
	judged->stake = fmax(counted_stake(profile, judged), stalled_together);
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
