// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/runs.h"

/* Where two threads trap in the same kind of place, their traps differ by up to these factors. */
#define LIKELY_TRAP_RATIO 1.2
#define HIGHEST_TRAP_RATIO 1.6

enum {
	ENOUGH_RUNS = 12,
	PLACES = 2 /* beside the tracer, and elsewhere */
};

struct thread_runs {
	u32 key; /* tid */
	u32 last_probe;
	u64_vec runs[PLACES];
};

typedef HASHMAP(struct thread_runs) runs_map;

static void gather_runs(const struct line_trial *trial, runs_map *threads)
{
	vec_each (access, trial) {
		const struct sample *hit = access->sample;
		struct thread_runs *thread = hashmap_get(threads, hit->tid);
		bool is_beside = hit->flags & SAMPLE_BESIDE_TRACER;

		/* The run before a probe's first hit is not a whole pause. */
		if (thread->last_probe == hit->probe && hit->period)
			vec_push(&thread->runs[is_beside], hit->period);
		thread->last_probe = hit->probe;
	}
}

/* The lower quartile, since disturbances only add to a run. 0 if there are too few. */
static double usual_run(u64_vec *runs)
{
	size_t rank = runs->count / 4;

	vec_sort(runs, compare_u64);
	return runs->count >= ENOUGH_RUNS ? (double)runs->items[rank] : 0;
}

/* The shortest that any place shows, or 0. */
static double pause_of(struct thread_runs *thread, struct thread_runs *hottest, double trap_ratio)
{
	double pause = INFINITY;

	for (size_t place = 0; place < PLACES; place++) {
		double run = usual_run(&thread->runs[place]),
		       trap = usual_run(&hottest->runs[place]);

		if (run > 0 && trap > 0)
			pause = fmin(pause, fmax(run - trap_ratio * trap, 0));
	}
	return isinf(pause) ? 0 : pause;
}

/* Each access of another thread takes the line, and the hottest one takes it back. */
static double transfer_rate(runs_map *threads, u32 hottest, double trap_ratio)
{
	struct thread_runs *busy = hashmap_find(threads, hottest);
	double rate = 0;

	if (!busy || threads->count < 2)
		return INFINITY;
	vec_each (thread, threads)
		if (thread != busy)
			rate += 2 / fmax(pause_of(thread, busy, trap_ratio), 1);
	return rate;
}

struct range part_by_runs(const struct line_group *group, u32 hottest,
			  const struct trial_context *context)
{
	AUTO_HASHMAP runs_map threads = {};

	vec_each (judged, &group->lines)
		vec_each (trial, &(*judged)->trials)
			gather_runs(trial, &threads);

	double best = explained_part(transfer_rate(&threads, hottest, LIKELY_TRAP_RATIO), context);
	double high = explained_part(transfer_rate(&threads, hottest, HIGHEST_TRAP_RATIO), context);

	vec_each (thread, &threads)
		for (size_t place = 0; place < PLACES; place++)
			vec_free(&thread->runs[place]);
	return (struct range){ fmax(best * best, best / TRANSFER_SPREAD), best, high };
}
