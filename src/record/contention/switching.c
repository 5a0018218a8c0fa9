// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/switching.h"

#include "os/procfs.h"
#include "util/clock.h"

enum {
	THREADS_PER_LOOK = 4,
	MAX_REMEMBERED = 4096,
	MIN_SWITCHES = 100
};

/* A running timer takes 1% of this. */
#define BRIEF_RUN (100 * TIMER_SWITCH_COST)
#define FIRST_PAUSE (20 * MILLISECOND)
#define MAX_PAUSE (640 * MILLISECOND)

static int by_last_sample(const void *a, const void *b)
{
	const struct live_thread *x = a, *y = b;

	return COMPARE(MAX(y->sampled, y->started), MAX(x->sampled, x->started));
}

static void add_since_last_look(struct switching *switching, u32 tid, struct seen_switches *sum)
{
	struct seen_switches *seen = hashmap_get(&switching->threads, tid);
	struct thread_totals totals;

	if (!read_thread_totals(tid, &totals) || totals.run_time <= seen->run_time)
		return;
	sum->run_time += totals.run_time - seen->run_time;
	sum->switches += totals.sleeps + totals.preemptions - seen->switches;
	*seen = (struct seen_switches){ tid, totals.run_time, totals.sleeps + totals.preemptions };
}

bool switches_often(struct switching *switching, const struct spaces *spaces, u64 time)
{
	AUTO_VEC VEC(struct live_thread) threads = {};
	struct seen_switches sum = {};

	if (time - switching->looked < switching->pause)
		return switching->often;
	if (switching->threads.count >= MAX_REMEMBERED)
		hashmap_free(&switching->threads);
	vec_append(&threads, spaces->threads.items, spaces->threads.count);
	vec_sort(&threads, by_last_sample);
	for (size_t i = 0; i < MIN(threads.count, THREADS_PER_LOOK); i++)
		add_since_last_look(switching, threads.items[i].key, &sum);

	bool often = sum.switches >= MIN_SWITCHES && sum.run_time < sum.switches * BRIEF_RUN;

	switching->pause = often == switching->often ? MIN(2 * switching->pause, MAX_PAUSE) : 0;
	switching->pause = MAX(switching->pause, FIRST_PAUSE);
	switching->per_second =
		often ? (double)sum.switches / seconds(MAX(time - switching->looked,
							   sum.run_time / THREADS_PER_LOOK))
		      : 0;
	switching->per_nanosecond_run = often ? (double)sum.switches / (double)sum.run_time : 0;
	switching->looked = time;
	return switching->often = often;
}
