// SPDX-License-Identifier: GPL-2.0-or-later
/* How often the threads of a ping-pong would have moved the line, had there been no traps. */
#include "model/reading.h"

#include "model/transfers.h"

#include <math.h>

/* With perf events, the usual traps of two threads seldom differ by more than this. */
#define TRAP_PRECISION 1.05

/* The busiest thread's time on a CPU between its hits is nothing but traps. */
static double cpu_time_of_trap(struct reading *reading)
{
	double trap = INFINITY;

	vec_each (thread, &reading->threads) {
		size_t lower_quartile = thread->runs.count / 4;

		vec_sort(&thread->runs, compare_u64);
		if (thread->runs.count)
			trap = fmin(trap, (double)thread->runs.items[lower_quartile]);
	}
	return trap;
}

/*
 * A trap takes more CPU time on some CPUs than on others, but never more than its time by the
 * clock, which the probe and the calibration each give. Any of the three bounds can be far off, as
 * when the tracer was slow for a while, so the middle one is taken.
 */
static double longest_cpu_time_of_trap(const struct reading *reading, double usual)
{
	double by_cpu_time = TRAP_DRIFT * usual;
	double by_probe = reading->trap_time;
	double by_calibration = TRAP_JITTER * reading->machine->trap_time;

	return fmax(fmin(by_probe, by_calibration),
		    fmin(by_cpu_time, fmax(by_probe, by_calibration)));
}

/*
 * Under ptrace the threads queue for the tracer, so by the clock a pause and a trap can each pass
 * for the other. Their time on a CPU has no such waits.
 */
static void find_pauses(struct reading *reading)
{
	double trap = cpu_time_of_trap(reading);
	double longest_trap = longest_cpu_time_of_trap(reading, trap);

	vec_each (thread, &reading->threads) {
		size_t count = thread->runs.count;

		/* Of many runs the longest is left out, since an interrupt may have stretched it.
		 */
		if (count > PING_PONG_TRANSFERS)
			count--;
		for (size_t i = 0; i < count; i++) {
			double run = (double)thread->runs.items[i];

			if (run > longest_trap)
				thread->pause += (run - trap) / (double)count;
		}
	}
}

static double median_gap(struct probed_thread *thread)
{
	return thread->plain_gaps.count >= PING_PONG_TRANSFERS ? (double)median(&thread->plain_gaps)
							       : 0;
}

/*
 * The program's clock hides a pause that falls within another thread's trap. The thread's own gaps
 * show it, as far as they are longer than those of the busiest thread times `tolerance`.
 */
static void find_own_pauses(struct reading *reading, double tolerance)
{
	double trap = INFINITY;

	vec_each (thread, &reading->threads)
		if (median_gap(thread) > 0)
			trap = fmin(trap, median_gap(thread));
	vec_each (thread, &reading->threads) {
		double gap = median_gap(thread);

		/* With room for a second trap, the thread may have waited for the one in it. */
		if (gap > trap + trap / TRAP_JITTER)
			gap = fmin(gap, (double)thread->lone_gap);
		thread->own_pause = fmax(gap - tolerance * trap, 0);
	}
}

static double rate_by_clock(const struct reading *reading, const struct stream *stream)
{
	double gaps = (double)stream->hits - 1, span = stream->last - stream->first;

	if (stream->hits < PING_PONG_TRANSFERS)
		return stream->hits / fmax(reading->end, stream->hits);
	/* Of many gaps the longest is left out, since something else may have taken the CPU. */
	if (is_used_up(stream)) {
		gaps--;
		span -= stream->longest_gap;
	}
	return gaps / fmax(span, gaps);
}

/* Time on a CPU does not show a sleep, so the clock still has a say where it saw long gaps. */
static double access_rate(const struct reading *reading, const struct probed_thread *thread,
			  const struct stream *stream)
{
	double by_cpu_time = 1 / fmax(thread->pause, 1);

	if (thread->runs.count && is_used_up(stream) && reading->long_gaps <= 1)
		return by_cpu_time;
	return fmin(rate_by_clock(reading, stream), by_cpu_time);
}

/* What the threads' rates of access come to, if their accesses fall in any order. */
static double transfer_rate(struct reading *reading)
{
	double reads = 0, writes = 0, transfers = 0;

	vec_each (thread, &reading->threads)
		thread->read_rate = thread->write_rate = 0;
	vec_each (stream, &reading->streams) {
		struct probed_thread *thread = hashmap_get(&reading->threads, stream->key.tid);

		if (!stream->hits)
			continue;
		stream->rate =
			fmin(access_rate(reading, thread, stream), 1 / fmax(thread->own_pause, 1));

		double written = stream->rate * stream->writes / stream->hits;

		thread->write_rate += written;
		thread->read_rate += stream->rate - written;
		writes += written;
		reads += stream->rate - written;
	}
	vec_each (thread, &reading->threads) {
		double own = thread->read_rate + thread->write_rate;
		double others = reads + writes - own, others_writes = writes - thread->write_rate;

		/* A read misses after another's write, and a write after another's access. */
		if (thread->read_rate > 0)
			transfers += thread->read_rate * others_writes / (others_writes + own);
		if (thread->write_rate > 0)
			transfers += thread->write_rate * others / (others + thread->write_rate);
	}
	return transfers;
}

/* Rates above one access in a trap's time cannot be told apart, so they weigh the same. */
static void weigh_hits(const struct reading *reading, double rate)
{
	double full = fmin(rate / 2, 1 / reading->trap_time);

	vec_each (hit, &reading->probe->hits) {
		const struct stream *stream =
			hashmap_find(&reading->streams, { hit->tid, hit->word });

		hit->weight = (float)fmin(stream->rate / full, 1);
	}
}

void time_ping_pong(struct reading *reading, struct trial *trial)
{
	find_pauses(reading);
	trial->rate = trial->paced_rate = trial->most_paced_rate = transfer_rate(reading);
	weigh_hits(reading, trial->rate);
	/* Threads that queue for the tracer have gaps that are not their own. */
	if (reading->machine->traps_yield_cpu)
		return;
	find_own_pauses(reading, TRAP_PRECISION);
	trial->paced_rate = transfer_rate(reading);
	find_own_pauses(reading, TRAP_JITTER);
	trial->most_paced_rate = transfer_rate(reading);
}
