// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/pacer.h"

#include "core/procfs.h"

/* Each rate gives way to the next once this many samples have been taken. */
static const u64 samples_at_rate[RATE_COUNT - 1] = { 0, 250, 700 };

/* Brief threads keep a fast rate until this many samples, and then get it now and then. */
enum {
	SAMPLES_OF_BRIEF_THREADS = 1200,
	BRIEF_THREAD_TURNS = 8,
	SAMPLES_BEFORE_REST = 100
};

#define BRIEF_STAY (100 * MICROSECOND)
#define FIRST_WATCH SECOND
#define WATCH (3 * RATE_REVIEW)
#define REST (12 * WATCH)

void pacer_note_sample(struct pacer *pacer, u64 period)
{
	pacer->samples++;
	pacer->sampled_time += period;
}

/* A thread's timer starts with the thread, so one that ends within a period is never sampled. */
void pacer_note_lifetime(struct pacer *pacer, u64 lifetime)
{
	for (unsigned rate = 0; rate < RATE_COUNT; rate++)
		if (lifetime < rate_periods[rate] * 3 / 2)
			pacer->brief_time[rate] += lifetime;
}

unsigned pacer_review(struct pacer *pacer)
{
	bool minds_brief = pacer->samples < SAMPLES_OF_BRIEF_THREADS ||
			   ++pacer->reviews % BRIEF_THREAD_TURNS == 0;
	unsigned rate = 0;

	while (rate < RATE_COUNT - 1 && pacer->samples >= samples_at_rate[rate] &&
	       !(minds_brief &&
		 pacer->brief_time[rate + 1] > MAX(pacer->sampled_time, RATE_REVIEW) / 4))
		rate++;
	*pacer = (struct pacer){ .samples = pacer->samples, .reviews = pacer->reviews };
	return rate;
}

static bool switches_often(u32 tid)
{
	struct thread_totals totals;

	return read_thread_totals(tid, &totals) && totals.run_time &&
	       totals.run_time < (totals.sleeps + totals.preemptions) * BRIEF_STAY;
}

bool rests_review(struct rests *rests, const struct pacer *pacer, u64 time)
{
	rests->due = rests->due ?: time + FIRST_WATCH;
	if (time < rests->due)
		return rests->since;
	rests->total += rests->since ? time - rests->since : 0;
	rests->since =
		!rests->since && pacer->samples >= SAMPLES_BEFORE_REST && switches_often(rests->tid)
			? time
			: 0;
	rests->due = time + (rests->since ? REST : WATCH);
	return rests->since;
}
