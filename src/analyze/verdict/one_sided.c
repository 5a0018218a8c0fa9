// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/one_sided.h"

/* A line's whole cost is usually below this many times the stalls of its less busy threads. */
#define UNEVEN_STALLS (1 + TRANSFER_SPREAD)
/* It can be this many, since a processor may fetch the line ahead even of an atomic. */
#define MOST_UNEVEN_STALLS (1 + TRANSFER_SPREAD * TRANSFER_SPREAD)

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
	double samples = 0;

	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			hashmap_get(&threads, access->sample->tid)->heat += access->weight;
			samples += access->weight > 0;
		}
	}
	vec_each (thread, &threads)
		if (thread->heat > hottest.heat)
			hottest = *thread;

	/* Threads without a sample may still have had some heat. */
	double others = samples * (1 - hottest.heat / group->heat) + 0.5;
	struct range part = counted_range(others / samples, others);

	part.low = fmax(part.low, part.best / TRANSFER_SPREAD);
	return (struct sides){ hottest.key, part };
}

/* An atomic that misses draws samples. A plain access may stall nothing. */
static bool others_show_their_stalls(const struct line_group *group, u32 hottest)
{
	vec_each (judged, &group->lines)
		vec_each (trial, &(*judged)->trials)
			vec_each (hit, trial)
				if (hit->sample->tid != hottest &&
				    !(hit->sample->kind & ACCESS_ATOMIC))
					return false;
	return true;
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

void limit_one_sided(struct line_group *group, const struct trial_context *context)
{
	if (group->heat <= 0)
		return;

	struct sides sides = find_sides(group);
	struct range paced = range_product(group->part, left_by_pace(group, context));

	/* Without perf events short pauses cannot be timed, and only the others' heat is left. */
	if (context->machine->traps_yield_cpu && others_show_their_stalls(group, sides.hottest))
		paced = range_scaled(sides.others, MOST_UNEVEN_STALLS);
	group->part =
		lower_of(group->part, range_max(paced, range_scaled(sides.others, UNEVEN_STALLS)));
}
