// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/parallelism.h"

/* Longer stretches say nothing about any one step. */
#define MAX_STRETCH (8 * ACTIVITY_STEP)

static void spread(struct activity *activity, u64 start, u64 end, u64 cpu_time, bool clocked)
{
	if (end <= start || end - start > MAX_STRETCH)
		return;
	for (u64 at = start, piece; at < end; at += piece) {
		struct activity_step *step = hashmap_get(&activity->steps, at / ACTIVITY_STEP);

		piece = MIN(end - at, ACTIVITY_STEP - at % ACTIVITY_STEP);
		*(clocked ? &step->clocked : &step->sampled) +=
			(double)cpu_time * (double)piece / (double)(end - start);
	}
}

void activity_add_sample(struct activity *activity, const struct sample *sample)
{
	/* A burst shows which threads ran where, and leaves it to the clocks to say for how long.
	 */
	u64 period = sample->origin == ORIGIN_HARDWARE ? 0
		     : sample->flags & SAMPLE_IN_BURST ? 1
						       : sample->period;
	u64 time = sample->time;
	u32 tid = sample->tid, cpu = sample->cpu;

	spread(activity, time - period, time, period, false);

	if (!activity->steps.count ||
	    activity->steps.items[activity->latest].key != time / ACTIVITY_STEP) {
		const struct activity_step *found =
			hashmap_get(&activity->steps, time / ACTIVITY_STEP);

		activity->latest = found - activity->steps.items;
	}

	struct activity_step *step = &activity->steps.items[activity->latest];

	if (!step->first_tid) {
		step->first_tid = tid;
		step->first_cpu = cpu;
	}
	step->period = MAX(step->period, period);
	step->several_threads |= tid != step->first_tid;
	step->several_cpus |= cpu != step->first_cpu || cpu == UINT16_MAX;
}

void activity_add_usage(struct activity *activity, u64 start, u64 end, u64 cpu_time)
{
	spread(activity, start, end, cpu_time, true);
}

static double parallel_share(const struct activity_step *step)
{
	/* Samples round each thread's time to a period, and the clocks lag by up to a tick. */
	const double clock_slack = 0.1, beyond_doubt = 1.5 * ACTIVITY_STEP;

	if (!step ||
	    ((!step->several_threads || !step->several_cpus) && step->clocked < beyond_doubt))
		return 0;

	/* From hardware samples alone, that is all that can be told. */
	if (!step->period && step->clocked <= 0)
		return 1;

	double excess = MAX(step->sampled, step->clocked) / ACTIVITY_STEP - 1;

	return excess > MAX((double)step->period / ACTIVITY_STEP, clock_slack) ? MIN(excess, 1) : 0;
}

double activity_parallel_share(const struct activity *activity, u64 time)
{
	return parallel_share(hashmap_find(&activity->steps, time / ACTIVITY_STEP));
}

u64 activity_parallel_time(const struct activity *activity, u64 start, u64 end)
{
	double total = 0;

	vec_each (step, &activity->steps) {
		u64 from = MAX(start, step->key * ACTIVITY_STEP),
		    to = MIN(end, (step->key + 1) * ACTIVITY_STEP);

		total += from < to ? parallel_share(step) * (double)(to - from) : 0;
	}
	return (u64)total;
}
