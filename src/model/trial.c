// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/trial.h"

#include "model/reading.h"
#include "model/transfers.h"

#include <math.h>

/* A busy thread pushes a line out of its own caches in about this many nanoseconds. */
#define LINE_LIFETIME 1e6

static void free_reading(struct reading *reading)
{
	vec_each (thread, &reading->threads) {
		vec_free(&thread->gaps);
		vec_free(&thread->runs);
		vec_free(&thread->plain_gaps);
	}
	hashmap_free(&reading->threads);
	hashmap_free(&reading->streams);
}

static void index_probe(struct reading *reading)
{
	vec_each (watch, &reading->probe->watches) {
		struct probed_thread *thread = hashmap_get(&reading->threads, watch->tid);

		thread->armed = watch->armed;
		thread->running = watch->running;
		thread->words |= 1U << watch->word;
		hashmap_get(&reading->streams, { watch->tid, watch->word })->limit =
			watch->hit_limit;
	}
	vec_each (hit, &reading->probe->hits) {
		struct probed_thread *thread = hashmap_get(&reading->threads, hit->tid);

		if (thread->hits)
			vec_push(&thread->gaps, hit->time - thread->last_hit);
		if (thread->hits && hit->ran)
			vec_push(&thread->runs, hit->ran);
		thread->last_hit = hit->time;
		thread->hits++;
		thread->writes += hit->writes;
	}
}

/* Three in four are no longer. */
static double usual_gap(u64_vec *gaps)
{
	vec_sort(gaps, compare_u64);

	size_t rank = gaps->count * 3 / 4;

	return (double)gaps->items[rank - 1];
}

/*
 * The gaps between the hits of the busiest thread are nothing but traps. They overrule a slower
 * calibration, which would hide a slow neighbour's pauses.
 */
static void find_trap_time(struct reading *reading)
{
	double measured = reading->machine->trap_time, fastest = INFINITY;

	vec_each (thread, &reading->threads)
		if (thread->hits >= PING_PONG_TRANSFERS)
			fastest = fmin(fastest, usual_gap(&thread->gaps));
	if (fastest > TRAP_DRIFT * measured)
		fastest = measured;
	reading->trap_time = TRAP_JITTER * fastest;
}

static double time_outside_traps(const struct reading *reading, u64 from, u64 to)
{
	return fmax((double)(to - MIN(from, to)) - reading->trap_time, 0);
}

/* A wide access is put down to the first of its words whose watchpoint had hits left. */
static struct stream *stream_of(struct reading *reading, struct hit *hit)
{
	for (u32 word = hit->word; word <= hit->last_word; word++) {
		const struct stream *stream = hashmap_find(&reading->streams, { hit->tid, word });

		if (stream && stream->hits < stream->limit) {
			hit->word = word;
			break;
		}
	}
	return hashmap_get(&reading->streams, { hit->tid, hit->word });
}

static void note_plain_gap(struct probed_thread *thread, u64 time, u64 latest_of_all)
{
	u64 gap = time - thread->replayed_hit;

	vec_push(&thread->plain_gaps, gap);
	if (thread->replayed_hit == latest_of_all && (!thread->lone_gap || gap < thread->lone_gap))
		thread->lone_gap = gap;
}

/*
 * The program's clock starts at the first hit, and stands still while any thread is in a trap,
 * since the others may be waiting for that one. Returns the transfers among the hits.
 */
static u32 replay_hits(struct reading *reading)
{
	const struct probe_result *probe = reading->probe;
	struct line_state line = {};
	u64 previous = probe->hits.count ? probe->hits.items->time : probe->end;
	double clock = 0;
	u32 transfers = 0;

	vec_each (hit, &probe->hits) {
		struct stream *stream = stream_of(reading, hit);
		struct probed_thread *thread = hashmap_get(&reading->threads, hit->tid);
		double gap = time_outside_traps(reading, previous, hit->time);
		bool uses_up = stream->hits + 1 == stream->limit;

		reading->long_gaps += gap > TRAP_DRIFT * reading->machine->trap_time;
		/* Disarming a watchpoint takes as long as a trap, before its last hit and after. */
		gap = fmax(gap - (uses_up + thread->used_one_up) * reading->trap_time, 0);
		if (thread->replayed_hit && !uses_up && !thread->used_one_up)
			note_plain_gap(thread, hit->time, previous);
		thread->replayed_hit = hit->time;
		thread->used_one_up = uses_up;
		if (uses_up && !reading->busiest)
			reading->busiest = hit->tid;

		if (gap > LINE_LIFETIME)
			line = (struct line_state){};
		if (replay_access(&line, (struct holder){ hit->tid, hit->cpu }, hit->writes))
			transfers++;
		clock += gap;
		previous = hit->time;
		if (stream->hits)
			stream->longest_gap = fmax(stream->longest_gap, clock - stream->last);
		else
			stream->first = clock;
		stream->hits++;
		stream->writes += hit->writes;
		stream->last = clock;
	}
	if (!reading->busiest && probe->hits.count)
		reading->busiest = probe->hits.items->tid;
	reading->end = clock + time_outside_traps(reading, previous, probe->end);
	return transfers;
}

static u32 common_words(const struct reading *reading)
{
	u32 words = 0;

	vec_each (watch, &reading->probe->watches)
		if (watch->writes_only)
			return 0;
	vec_each (thread, &reading->threads) {
		if (!thread->hits)
			continue;
		if (words && thread->words != words)
			return 0;
		words = thread->words;
	}
	return words;
}

static double time_off_cpu(const struct reading *reading, const struct probed_thread *thread)
{
	double length = (double)(reading->probe->end - MIN(thread->armed, reading->probe->end));

	return fmax(length - (double)thread->running - thread->hits * reading->trap_time, 0);
}

/* A thread that was queued behind another gets the CPU at that one's first trap, and so joins it.
 */
static bool met_through_trap(const struct reading *reading)
{
	if (!reading->machine->traps_yield_cpu)
		return false;
	vec_each (thread, &reading->threads) {
		u64 first_hit = reading->probe->hits.items->time;
		double wait = (double)(first_hit - MIN(thread->armed, first_hit));

		if (thread->hits && wait > PING_PONG_TRANSFERS * reading->trap_time &&
		    time_off_cpu(reading, thread) > wait / 2)
			return true;
	}
	return false;
}

/* How long the thread ran without being seen in a ping-pong. */
static double exposure_of(const struct reading *reading, const struct probed_thread *thread,
			  bool could_conflict)
{
	double off_cpu = time_off_cpu(reading, thread);
	double exposure = (double)thread->running - thread->hits * reading->trap_time;

	/* A watchpoint that is used up sees no more, and the thread may have come late to it. */
	vec_each (stream, &reading->streams)
		if (could_conflict && stream->key.tid == thread->key && is_used_up(stream))
			exposure = fmin(exposure, stream->last - stream->longest_gap - off_cpu);
	return fmax(exposure - ARMING_DISTURBANCE, 0);
}

static bool has_writes(const struct reading *reading)
{
	vec_each (thread, &reading->threads)
		if (thread->writes)
			return true;
	return false;
}

/* Where other threads hit, only their exposure counts: a bystander's says nothing about them. */
static void find_exposure(const struct reading *reading, struct trial *trial)
{
	bool could_conflict = has_writes(reading) || reading->probe->line_is_written;
	double runner_up = 0;

	vec_each (thread, &reading->threads) {
		if (thread->key == reading->busiest || (trial->crossings && !thread->hits))
			continue;

		double exposure = exposure_of(reading, thread, could_conflict);

		runner_up = fmax(runner_up, fmin(trial->exposure, exposure));
		trial->exposure = fmax(trial->exposure, exposure);
		if (exposure > 0 || trial->ping_pong)
			trial->words |= thread->words;
	}
	/* Without a hit, the thread that ran longest may be the line's own user. */
	if (!reading->busiest)
		trial->exposure = runner_up;
}

static void read_other_threads(const struct reading *reading, struct trial *trial)
{
	const struct probe_result *probe = reading->probe;

	vec_each (hit, &probe->hits) {
		if (!has_writes(reading))
			break;
		trial->crossings += hit->tid != reading->busiest;
		if (trial->lag <= 0 && hit->tid != probe->hits.items->tid)
			trial->lag = (double)MAX(hit->time - probe->hits.items->time, 1);
	}
	if (probe->watches.count)
		trial->stretch = probe->watches.items->hit_limit * reading->trap_time;
	trial->threads = fmin((double)reading->threads.count / MAX(probe->eligible, 1), 1);
	find_exposure(reading, trial);
}

struct trial read_probe(struct probe_result *probe, const struct machine *machine)
{
	CLEANUP(free_reading) struct reading reading = { .probe = probe, .machine = machine };
	struct trial trial = { .was_hit = probe->hits.count };

	index_probe(&reading);
	find_trap_time(&reading);
	trial.ping_pong = replay_hits(&reading) >= PING_PONG_TRANSFERS;
	if (trial.ping_pong && met_through_trap(&reading))
		return (struct trial){ .was_hit = true };
	trial.common_words = common_words(&reading);
	read_other_threads(&reading, &trial);
	if (trial.ping_pong)
		time_ping_pong(&reading, &trial);
	return trial;
}

void probe_result_free(struct probe_result *probe)
{
	vec_free(&probe->watches);
	vec_free(&probe->hits);
}
