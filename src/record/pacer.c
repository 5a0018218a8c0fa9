// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/pacer.h"

/* Each rate gives way to the next once this many samples have been taken. */
static const u64 samples_at_rate[RATE_COUNT - 1] = { 0, 250, 700 };

/* Brief threads keep a fast rate until this many samples, and then get it now and then. */
enum {
	SAMPLES_OF_BRIEF_THREADS = 1200,
	BRIEF_THREAD_TURNS = 8
};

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
