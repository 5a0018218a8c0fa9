// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/pacer.h"

/* Each rate gives way to the next once this many samples have been taken. */
static const u64 samples_at_rate[RATE_COUNT - 1] = { 0, 250, 700 };

/* Brief threads have a fast timer throughout, up to this many samples. */
enum {
	SAMPLES_OF_BRIEF_THREADS = 1200
};

#define MAX_PAUSE (500 * MILLISECOND)
/* Of the program's time. Bursts that would cost more come more rarely. */
#define MAX_BURST_COST 0.01

void pacer_weigh(struct pacer *pacer, struct sample *sample)
{
	if (pacer->scale && sample->time >= pacer->bursts_since) {
		sample->period *= pacer->scale;
		sample->flags |= SAMPLE_IN_BURST;
	}
	pacer->samples++;
	pacer->sampled_time += sample->period;
}

void pacer_note_lifetime(struct pacer *pacer, u64 lifetime)
{
	for (unsigned rate = 0; rate < RATE_COUNT; rate++)
		if (lifetime < rate_periods[rate] * 3 / 2)
			pacer->brief_time[rate] += lifetime;
}

static bool misses_brief_threads(const struct pacer *pacer, unsigned rate)
{
	return pacer->brief_time[rate] > MAX(pacer->sampled_time, RATE_REVIEW) / 4;
}

static u32 scale_of(unsigned rate)
{
	return rate_periods[rate] / rate_periods[0];
}

void pacer_review(struct pacer *pacer, double timer_cost, u64 time)
{
	bool early = pacer->samples < SAMPLES_OF_BRIEF_THREADS && !pacer->min_burst;
	bool timer_is_dear = timer_cost > 0 || pacer->min_burst;
	bool held_back = false;
	unsigned rate = 0;

	while (rate < RATE_COUNT - 1 && pacer->samples >= samples_at_rate[rate] &&
	       !(held_back = early && misses_brief_threads(pacer, rate + 1)))
		rate++;
	while (!held_back && rate < RATE_COUNT - 1 && timer_cost / scale_of(rate) > MAX_BURST_COST)
		rate++;
	if (!pacer->scale) {
		pacer->bursts_since = pacer->due = time;
		pacer->burst_start = 0;
	}
	pacer->rate = rate;
	pacer->scale = !held_back && (timer_is_dear || misses_brief_threads(pacer, rate))
			       ? scale_of(rate)
			       : 0;
	/* Time in the kernel draws no samples, and must not keep the rate high for ever. */
	if (timer_is_dear && pacer->sampled_time < RATE_REVIEW)
		pacer->samples += (RATE_REVIEW - pacer->sampled_time) / rate_periods[rate];
	pacer->sampled_time = 0;
	memset(pacer->brief_time, 0, sizeof(pacer->brief_time));
}

void pacer_burst_began(struct pacer *pacer, u64 time)
{
	pacer->due = time + MAX(RATE_REVIEW / pacer->scale, pacer->min_burst);
	pacer->burst_start = time;
}

unsigned pacer_rate(struct pacer *pacer, u64 time)
{
	if (!pacer->scale)
		return pacer->rate;
	if (time >= pacer->due && pacer->burst_start) {
		/* By the burst's real length, since we may have woken late to end it. */
		pacer->due =
			time + MIN((time - pacer->burst_start) * (pacer->scale - 1), MAX_PAUSE);
		pacer->burst_start = 0;
	} else if (time >= pacer->due) {
		pacer_burst_began(pacer, time);
	}
	return pacer->burst_start ? BURST_RATE : RATE_OFF;
}
