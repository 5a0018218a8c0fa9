// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/parallelism.h"

/* Longer stretches say nothing about any one step. */
#define MAX_STRETCH (8 * PARALLELISM_STEP)

static void spread(struct parallelism *parallelism, u64 start, u64 end, u64 cpu_time, bool clocked)
{
	if (end <= start || end - start > MAX_STRETCH)
		return;
	for (u64 at = start, piece; at < end; at += piece) {
		struct parallelism_step *step =
			hashmap_get(&parallelism->steps, at / PARALLELISM_STEP);

		piece = MIN(end - at, PARALLELISM_STEP - at % PARALLELISM_STEP);

		double part = (double)cpu_time * (double)piece / (double)(end - start);

		if (clocked)
			step->clocked += part;
		else
			step->sampled += part;
	}
}

void parallelism_add_sample(struct parallelism *parallelism, const struct sample *sample)
{
	u64 period = sample->origin == ORIGIN_HARDWARE ? 0 : sample->period;
	u64 time = sample->time;
	u32 tid = sample->tid, cpu = sample->cpu;

	/* A burst shows which threads ran where, and leaves it to the clocks to say for how long.
	 */
	if (sample->flags & SAMPLE_IN_BURST)
		period = 1;
	spread(parallelism, time - period, time, period, false);

	if (!parallelism->steps.count ||
	    parallelism->steps.items[parallelism->latest].key != time / PARALLELISM_STEP) {
		const struct parallelism_step *found =
			hashmap_get(&parallelism->steps, time / PARALLELISM_STEP);

		parallelism->latest = found - parallelism->steps.items;
	}

	struct parallelism_step *step = &parallelism->steps.items[parallelism->latest];

	if (!step->first_tid) {
		step->first_tid = tid;
		step->first_cpu = cpu;
	}
	step->period = MAX(step->period, period);
	step->several_threads |= tid != step->first_tid;
	step->several_cpus |= cpu != step->first_cpu || cpu == UINT16_MAX;
}

void parallelism_add_usage(struct parallelism *parallelism, u64 start, u64 end, u64 cpu_time)
{
	spread(parallelism, start, end, cpu_time, true);
}

static double parallel_share(const struct parallelism_step *step)
{
	/* Samples round each thread's time to a period, and the clocks lag by up to a tick. */
	const double clock_slack = 0.1, beyond_doubt = 1.5 * PARALLELISM_STEP;

	if (!step ||
	    ((!step->several_threads || !step->several_cpus) && step->clocked < beyond_doubt))
		return 0;

	/* From hardware samples alone, that is all that can be told. */
	if (!step->period && step->clocked <= 0)
		return 1;

	double excess = MAX(step->sampled, step->clocked) / PARALLELISM_STEP - 1;

	return excess > MAX((double)step->period / PARALLELISM_STEP, clock_slack) ? MIN(excess, 1)
										  : 0;
}

double parallelism_share(const struct parallelism *parallelism, u64 time)
{
	return parallel_share(hashmap_find(&parallelism->steps, time / PARALLELISM_STEP));
}

bool parallelism_is_possible(const struct parallelism *parallelism, u64 time)
{
	const struct parallelism_step *step =
		hashmap_find(&parallelism->steps, time / PARALLELISM_STEP);

	return step && ((step->several_threads && step->several_cpus) || parallel_share(step) > 0);
}

u64 parallelism_time(const struct parallelism *parallelism, u64 start, u64 end)
{
	double total = 0;

	vec_each (step, &parallelism->steps) {
		u64 from = MAX(start, step->key * PARALLELISM_STEP),
		    to = MIN(end, (step->key + 1) * PARALLELISM_STEP);

		total += from < to ? parallel_share(step) * (double)(to - from) : 0;
	}
	return (u64)total;
}
