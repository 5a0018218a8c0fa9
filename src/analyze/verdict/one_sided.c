// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/one_sided.h"

#include "analyze/verdict/runs.h"

/* A line's whole cost is usually below this many times the stalls of its less busy threads. */
#define UNEVEN_STALLS (1 + TRANSFER_SPREAD)

struct thread_heat {
	u32 key; /* tid */
	double heat;
};

struct sides {
	u32 hottest; /* thread */
	/* The part of the heat that is the other threads', with bounds for the count of samples. */
	struct range others;
};

static struct sides find_sides(const struct line_group *group)
{
	AUTO_HASHMAP HASHMAP(struct thread_heat) threads = {};
	struct thread_heat hottest = {};
	double heat = 0, samples = 0;

	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			/* A thread that is trapping on the line is found there, however rarely it
			 * comes. */
			if (access->weight <= 0 || access->amid_traps)
				continue;
			hashmap_get(&threads, access->sample->tid)->heat += access->weight;
			heat += access->weight;
			samples++;
		}
	}
	vec_each (thread, &threads)
		if (thread->heat > hottest.heat)
			hottest = *thread;

	if (heat <= 0)
		return (struct sides){ .others = { 1, 1, 1 } };

	/* Threads without a sample may still have had some heat. */
	double others = samples * (1 - hottest.heat / heat) + 0.5;
	struct range part = counted_range(others / samples, others);

	part.low = fmax(part.low, part.best / TRANSFER_SPREAD);
	return (struct sides){ hottest.key, part };
}

/*
 * Traps stretch a brief burst of accesses, so that it looks endless. But threads that sleep or wait
 * do not use the line, so it is contended for no longer than the others work.
 */
static struct range part_while_others_work(const struct profile *profile,
					   const struct line_group *group, u32 hottest)
{
	double sample_weight = profile->weight / (double)MAX(profile->samples, 1);
	double working = sample_weight / 2;

	vec_each (thread, &profile->threads)
		if (thread->key != hottest)
			working += thread->weight - thread->waiting_weight;

	struct range part =
		counted_range(UNEVEN_STALLS * working / group->heat, working / sample_weight);

	part.low = fmax(part.low, part.best / TRANSFER_SPREAD);
	return part;
}

/* What is left of the ping-pongs' part, once the threads' shortest pauses count too. */
static struct range left_by_pace(const struct line_group *group,
				 const struct trial_context *context)
{
	double whole = 0, likely = 0, most = 0;

	vec_each (judged, &group->lines) {
		vec_each (each, &(*judged)->trials) {
			whole += explained_part(each->trial.rate, context);
			likely += explained_part(each->trial.paced_rate, context);
			most += explained_part(each->trial.most_paced_rate, context);
		}
	}
	if (likely >= whole)
		return (struct range){ 1, 1, 1 };

	double best = likely / whole;

	return (struct range){ fmax(best * best, best / TRANSFER_SPREAD), best, most / whole };
}

static struct range lower_of(struct range a, struct range b)
{
	return (struct range){ fmin(a.low, b.low), fmin(a.best, b.best), fmin(a.high, b.high) };
}

void limit_one_sided(const struct profile *profile, struct line_group *group,
		     const struct trial_context *context)
{
	if (group->heat <= 0)
		return;

	struct sides sides = find_sides(group);
	struct range paced = range_product(group->part, left_by_pace(group, context));

	if (context->machine->traps_yield_cpu)
		paced = lower_of(paced, part_by_runs(group, sides.hottest, context));
	paced = lower_of(paced, part_while_others_work(profile, group, sides.hottest));

	struct range limit = range_max(paced, range_scaled(sides.others, UNEVEN_STALLS));

	/* Stalls that are displaced to other stores come from the same transfers. */
	if (limit.high < group->part.high)
		group->rate = fmin(group->rate, rate_that_explains(limit.high, context));
	group->part = lower_of(group->part, limit);
}
