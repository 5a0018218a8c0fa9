// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/episodes.h"

#include "analyze/transfers.h"

#include <math.h>

enum {
	SAMPLES_PER_EPISODE = 16,
	MAX_GAP_PERIODS = 10,
	MAX_PROBE_HITS = 4096
};

#define MAX_TRAP_GROWTH 3.0
/* Gaps within this factor of a trap's cost cannot be told from it. */
#define TRAP_SLACK 1.25
#define MIN_ACCESS_GAP 10.0
/* At this rate, misses on a word would cost its thread 1% of its time. */
#define BUSY_RATE (0.01 / TRANSFER_COST)
#define MIN_PARALLEL_SHARE 0.25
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

typedef TABLE(struct hit_stream) stream_table;

struct thread_rates {
	u32 key;
	u32 traps;
	double reads, writes;
};

/* A thread that takes over from one that has exited moves the line once, which is no fight. */
static u32 count_transfers(const struct profile *profile, const struct episode *episode)
{
	struct transfer_counter counter = { 0 };
	u32 transfers = 0;

	vec_each (access, episode)
		if (episode->probe || !access->borrowed)
			transfers += count_transfer(&counter, access->sample) &&
				     profile_threads_coexist(profile, counter.last_tid,
							     counter.other_tid);
	return transfers;
}

/* A trap's cost varies with the machine's load. The gaps of the fastest thread are nothing else. */
static double trap_cost_in(const struct profile *profile, const stream_table *streams)
{
	double measured = (double)profile->trap_cost, fastest = MAX_TRAP_GROWTH * measured;

	vec_each (stream, streams)
		if (stream->hits >= PING_PONG_TRANSFERS)
			fastest = fmin(fastest, (double)(stream->last_time - stream->first_time) /
							(stream->last_trap - stream->first_trap));
	return fmax(measured, fastest) * TRAP_SLACK;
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
	AUTO_TABLE stream_table streams = { 0 };
	AUTO_TABLE TABLE(struct thread_rates) threads = { 0 };
	double reads = 0, writes = 0;

	vec_each (access, episode) {
		const struct sample *hit = access->sample;
		struct hit_stream *stream = table_get(
			&streams, { hit->tid, access_offset(profile, access) / WATCH_WORD });

		stream->last_trap = table_get(&threads, hit->tid)->traps++;
		stream->last_time = hit->time;
		stream->writes += !!(hit->kind & ACCESS_WRITE);
		if (!stream->hits++) {
			stream->first_trap = stream->last_trap;
			stream->first_time = hit->time;
		}
	}
	double trap_cost = trap_cost_in(profile, &streams);

	vec_each (stream, &streams) {
		struct thread_rates *thread = table_get(&threads, stream->key.tid);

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
			table_get(&streams, { access->sample->tid,
					      access_offset(profile, access) / WATCH_WORD });

		access->counts =
			episode->fight && stream->rate >= fmin(BUSY_RATE, episode->rate / 16);
	}
}

/* A shorter pause may only mean that the second thread was waiting for the collector's CPU. */
static bool is_handover(const struct profile *profile, const struct episode *episode)
{
	for (const struct access *access = episode->items + 1;
	     episode->transfers && !episode->fight && access < episode->items + episode->count;
	     access++)
		if (access->sample->tid != access[-1].sample->tid &&
		    access->sample->time - access[-1].sample->time >
			    episode->probe->hit_limit * profile->trap_cost)
			return true;
	return false;
}

void find_probe_episodes(const struct profile *profile, const struct line *line,
			 episode_vec *episodes)
{
	for (size_t first = line->samples, end = first; first < line->count; first = end) {
		const struct probe *probe =
			table_find(&profile->probes, line->items[first].sample->probe);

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
		measure_rate(profile, episode);
	}
}

static bool continues_episode(const struct access *access)
{
	return access->sample->time - access[-1].sample->time <=
	       (access->sample->period ? MAX_GAP_PERIODS * access->sample->period
				       : MAX_HARDWARE_GAP);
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

void find_sample_episodes(const struct profile *profile, const struct line *line,
			  episode_vec *episodes)
{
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
			activity_parallel_share(&profile->activity, episode_time(episode)) >=
				MIN_PARALLEL_SHARE;
	}
}
