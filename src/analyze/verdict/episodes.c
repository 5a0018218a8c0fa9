// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/episodes.h"

#include <math.h>

enum {
	SAMPLES_PER_EPISODE = 16,
	MAX_GAP_PERIODS = 10,
	MAX_PROBE_HITS = 4096
};

#define MAX_TRAP_GROWTH 3.0
/* Between the threads of one probe. */
#define MAX_TRAP_SPREAD 1.4
/* Gaps within this factor of a trap's cost cannot be told from it. */
#define TRAP_SLACK 1.25
#define MIN_ACCESS_GAP 10.0
/* At this rate, misses on a word would cost its thread 1% of its time. */
#define BUSY_RATE (0.01 / TRANSFER_COST)
#define MIN_PARALLEL_SHARE 0.25
/* In standard errors of a count of samples. */
#define OVERLAP_MARGIN 2.5
/* A thread that the collector displaced has its CPU back by then. */
#define LONG_RESUMPTION (100 * MICROSECOND)
#define MAX_HARDWARE_GAP (250 * MILLISECOND)

/* One thread's hits on one word. */
struct hit_stream {
	struct {
		u32 tid, word;
	} key;
	u32 hits, writes;
	u32 first_trap, last_trap; /* counted over all of the thread's words */
	u64 first_time, last_time;
	double rate;
};

typedef HASHMAP(struct hit_stream) stream_map;

struct thread_rates {
	u32 key;
	u32 traps;
	double reads, writes;
};

/* A thread that takes over from one that has exited moves the line once, which is no fight. */
bool takes_line_from_rival(const struct profile *profile, struct transfer_counter *counter,
			   const struct access *access)
{
	return count_transfer(counter, access->sample, access_kind(access)) &&
	       profile_threads_coexist(profile, counter->last_tid, counter->other_tid);
}

static u32 count_transfers(const struct profile *profile, const struct episode *episode)
{
	struct transfer_counter counter = { 0 };
	u32 transfers = 0;

	vec_each (access, episode)
		if (episode->probe || !(access->borrowed || access->amid_traps))
			transfers += takes_line_from_rival(profile, &counter, access);
	return transfers;
}

/* A trap's cost varies with the machine's load. The gaps of the fastest thread are nothing else. */
static double trap_cost_in(const struct profile *profile, const stream_map *streams)
{
	double measured = (double)profile->trap_cost, fastest = MAX_TRAP_GROWTH * measured;

	vec_each (stream, streams)
		if (stream->hits >= PING_PONG_TRANSFERS)
			fastest = fmin(fastest, (double)(stream->last_time - stream->first_time) /
							(stream->last_trap - stream->first_trap));
	return fmax(fmin(measured, MAX_TRAP_SPREAD * fastest), fastest) * TRAP_SLACK;
}

static double stream_rate(double trap_cost, const struct probe *probe,
			  const struct hit_stream *stream, u32 all_traps)
{
	bool exhausted = stream->hits >= probe->hit_limit;
	double accesses = exhausted ? stream->hits - 1 : stream->hits;
	double span = (double)(exhausted ? stream->last_time - stream->first_time
					 : probe->disarmed - probe->armed);
	double trapped =
		(exhausted ? stream->last_trap - stream->first_trap : all_traps) * trap_cost;

	return accesses / MAX(span - trapped, MAX(accesses, 1) * MIN_ACCESS_GAP);
}

static void measure_rate(const struct profile *profile, struct episode *episode)
{
	AUTO_HASHMAP stream_map streams = { 0 };
	AUTO_HASHMAP HASHMAP(struct thread_rates) threads = { 0 };
	double reads = 0, writes = 0;

	vec_each (access, episode) {
		const struct sample *hit = access->sample;
		struct hit_stream *stream = hashmap_get(
			&streams, { hit->tid, access_offset(profile, access) / WATCH_WORD });

		stream->last_trap = hashmap_get(&threads, hit->tid)->traps++;
		stream->last_time = hit->time;
		stream->writes += !!(hit->kind & ACCESS_WRITE);
		if (!stream->hits++) {
			stream->first_trap = stream->last_trap;
			stream->first_time = hit->time;
		}
	}
	double trap_cost = trap_cost_in(profile, &streams);

	vec_each (stream, &streams) {
		struct thread_rates *thread = hashmap_get(&threads, stream->key.tid);

		stream->rate = stream_rate(trap_cost, episode->probe, stream, thread->traps);
		double written = stream->rate * stream->writes / stream->hits;

		thread->writes += written;
		thread->reads += stream->rate - written;
		writes += written;
		reads += stream->rate - written;
	}
	/* A thread misses after the others' writes, and when it writes after their reads. */
	vec_each (thread, &threads)
		episode->rate +=
			fmin(thread->reads + thread->writes,
			     writes - thread->writes + fmin(thread->writes, reads - thread->reads));
	vec_each (access, episode) {
		const struct hit_stream *stream =
			hashmap_get(&streams, { access->sample->tid,
						access_offset(profile, access) / WATCH_WORD });

		access->counts =
			episode->fight && stream->rate >= fmin(BUSY_RATE, episode->rate / 16);
	}
}

/* A shorter pause may only mean that the second thread was waiting: for the collector's CPU, or at
 * a barrier. */
static bool is_handover(const struct profile *profile, const struct episode *episode)
{
	for (const struct access *access = episode->items + 1;
	     episode->transfers && !episode->fight && access < episode->items + episode->count;
	     access++)
		if (access->sample->tid != access[-1].sample->tid &&
		    access->sample->time - access[-1].sample->time >
			    MAX(episode->probe->hit_limit * profile->trap_cost,
				2 * LONG_RESUMPTION))
			return true;
	return false;
}

/* The first thread must have begun late or gone on long, or the second may never have had a chance.
 */
static bool is_in_turn(const struct profile *profile, const struct episode *episode)
{
	u64 armed = episode->probe->all_armed, first_ended = 0;
	size_t changes = 0;

	for (const struct access *access = episode->items + 1;
	     access < episode->items + episode->count; access++)
		if (access->sample->tid != access[-1].sample->tid && !changes++)
			first_ended = access[-1].sample->time;
	return changes == 1 && episode->transfers &&
	       (episode->items->sample->time > armed + 2 * profile->trap_cost ||
		first_ended > armed + LONG_RESUMPTION);
}

/* A thread that traps on the line is found there, however rarely it would be otherwise. */
static void mark_samples_amid_traps(const struct profile *profile, const struct line *line,
				    const struct episode *episode)
{
	const struct episode samples = { .items = line->items, .count = line->samples };
	u64 end = vec_last(episode)->sample->time + profile->trap_cost;

	for (size_t i = vec_partition_point(&samples, other,
					    other->sample->time < episode->probe->armed);
	     i < samples.count && samples.items[i].sample->time <= end; i++)
		samples.items[i].amid_traps = true;
}

void find_probe_episodes(const struct profile *profile, const struct line *line,
			 episode_vec *episodes)
{
	for (size_t first = line->samples, end = first; first < line->count; first = end) {
		const struct probe *probe =
			hashmap_find(&profile->probes, line->items[first].sample->probe);

		while (end < line->count &&
		       line->items[end].sample->probe == line->items[first].sample->probe)
			end++;
		if (!probe || !probe->watches)
			continue;

		struct episode *episode =
			vec_push(episodes, { .items = line->items + first,
					     .count = MIN(end - first, MAX_PROBE_HITS),
					     .probe = probe });

		episode->transfers = count_transfers(profile, episode);
		episode->fight = episode->transfers >= PING_PONG_TRANSFERS;
		episode->handover = is_handover(profile, episode);
		episode->in_turn = is_in_turn(profile, episode);
		measure_rate(profile, episode);
		mark_samples_amid_traps(profile, line, episode);
	}
}

static bool continues_episode(const struct access *access)
{
	return access->sample->time - access[-1].sample->time <=
	       (access->sample->period ? MAX_GAP_PERIODS * access->sample->period
				       : MAX_HARDWARE_GAP);
}

bool samples_overlap(const struct line *line, const episode_vec *runs)
{
	double used = 0, passed = 0, samples = 0;

	vec_each (run, runs)
		vec_each (access, run) {
			if (!run->fight || access == line->items || !continues_episode(access))
				continue;
			used += (double)access->sample->period;
			passed += (double)(access->sample->time - access[-1].sample->time);
			samples++;
		}
	return samples > 0 && used > passed * (1 + OVERLAP_MARGIN / sqrt(samples));
}

/* The hardware tells misses from hits, and a line taken from another core needs no second witness.
 */
static void judge_by_misses(const struct profile *profile, struct episode *episode)
{
	vec_each (access, episode) {
		episode->misses += access->missed;
		episode->fight |= class_is_transfer(access->class);
	}
	episode->fight =
		episode->fight || (episode->misses && count_transfers(profile, episode) >= 2);
}

/* In `count += n` it is the load that stalls, so samples alone would show only readers. */
static void find_updates(const struct profile *profile, const struct line *line)
{
	AUTO_HASHMAP stream_map streams = { 0 };

	for (const struct access *hit = line->items + line->samples;
	     hit < line->items + line->count; hit++) {
		struct hit_stream *stream = hashmap_get(
			&streams, { hit->sample->tid, access_offset(profile, hit) / WATCH_WORD });

		stream->hits++;
		stream->writes += !!(hit->sample->kind & ACCESS_WRITE);
	}
	for (size_t i = 0; streams.count && i < line->samples; i++) {
		struct access *access = &line->items[i];
		const struct hit_stream *stream =
			hashmap_find(&streams, { access->sample->tid,
						 access_offset(profile, access) / WATCH_WORD });

		access->updates = stream && stream->writes >= PING_PONG_TRANSFERS &&
				  3 * stream->writes >= stream->hits;
	}
}

void find_sample_episodes(const struct profile *profile, const struct line *line,
			  episode_vec *episodes)
{
	if (!profile->by_latency)
		find_updates(profile, line);
	for (size_t first = 0, end; first < line->samples; first = end) {
		for (end = first + 1; end < line->samples && end - first < SAMPLES_PER_EPISODE &&
				      continues_episode(&line->items[end]);)
			end++;
		if (end - first <= PING_PONG_TRANSFERS && !profile->by_latency)
			continue;

		struct episode *episode = vec_push(
			episodes,
			{ .items = line->items + first, .count = end - first, .rate = INFINITY });

		if (profile->by_latency) {
			judge_by_misses(profile, episode);
			continue;
		}
		episode->transfers = count_transfers(profile, episode);
		/* Threads that take turns alternate in the samples too, but only now and then. */
		episode->fight =
			episode->transfers >= MAX(PING_PONG_TRANSFERS, episode->count / 3) &&
			parallelism_share(&profile->parallelism, episode_time(episode)) >=
				MIN_PARALLEL_SHARE;
	}
}
