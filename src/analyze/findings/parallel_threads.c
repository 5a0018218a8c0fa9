// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/parallel_threads.h"

/* Of a typical thread's time beside others. */
#define LEAST_OVERLAP 0.1

/* How many of its samples can have been taken while another thread ran. */
static double overlap_of(const struct thread *thread, const u64 *totals)
{
	u64 overlap = 0;

	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		u64 own = thread->slot_samples[slot];

		overlap += MIN(own, totals[slot] - own);
	}
	return (double)overlap;
}

/* With more threads than CPUs, a thread is at work between its samples too. */
static void count_in_span(const struct thread *thread, u32 *at_work)
{
	size_t first = 0, end = TIME_SLOTS;

	while (first < end && !thread->slot_samples[first])
		first++;
	while (end > first && !thread->slot_samples[end - 1])
		end--;
	for (size_t slot = first; slot < end; slot++)
		at_work[slot]++;
}

u32 count_parallel_threads(const struct profile *profile)
{
	u64 totals[TIME_SLOTS] = {};
	double sum = 0, squares = 0;
	u32 at_work[TIME_SLOTS] = {};
	AUTO_VEC u64_vec counts = {};

	vec_each (thread, &profile->threads)
		for (size_t slot = 0; slot < TIME_SLOTS; slot++)
			totals[slot] += thread->slot_samples[slot];
	vec_each (thread, &profile->threads) {
		double overlap = overlap_of(thread, totals);

		sum += overlap;
		squares += overlap * overlap;
	}
	if (sum <= 0)
		return 0;

	/* A mean that is weighted by the overlap itself, so that idle threads do not lower it. */
	double typical = squares / sum;

	vec_each (thread, &profile->threads)
		if (overlap_of(thread, totals) >= LEAST_OVERLAP * typical)
			count_in_span(thread, at_work);

	/* Not the peak: where one team follows another, a slot holds both. */
	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		if (at_work[slot] > 1)
			vec_push(&counts, at_work[slot]);
	return (u32)median(&counts);
}
