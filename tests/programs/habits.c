// SPDX-License-Identifier: GPL-2.0-or-later
/* Ways of using memory that each call for another cure. */
#include "team.h"

enum {
	SLICE = 16,
	BINS = 38
};

/* Each thread fills its own slice, and the slices meet inside a line. */
static long *buffer OWN_LINES;

static void open_buffer(void)
{
	buffer = (long *)aligned_alloc(256, 4096) + 4;
}

static NOINLINE void fill(volatile long *slice, long count)
{
	for (long i = 0; i < count; i++)
		INCREMENT(slice[i]);
}

static void *slices(void *number)
{
	while (RUNNING)
		fill(buffer + (long)number * SLICE, SLICE);
	return NULL;
}

/* The last bins of one worker share a line with the step of the next. */
static struct worker {
	volatile long step;
	long bins[BINS];
} *workers OWN_LINES;

static void open_workers(void)
{
	workers = memset(aligned_alloc(256, 1024), 0, 1024);
	workers[0].step = workers[1].step = 1;
}

static NOINLINE void count_in_last_bins(struct worker *worker)
{
	for (long i = 0; RUNNING; i += worker->step)
		INCREMENT(worker->bins[BINS - 1 - (i & 1)]);
}

static void *tails(void *number)
{
	count_in_last_bins(&workers[(long)number]);
	return NULL;
}

static struct {
	volatile char flags[2];
} dirty OWN_LINES;

static void *flags(void *number)
{
	while (RUNNING) {
		dirty.flags[(long)number] = 1;
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "slices", slices, 2, open_buffer },
		{ "tails", tails, 2, open_workers },
		{ "flags", flags, 2, NULL },
		{ 0 },
	};

	return argc > 1 ? play(scenes, argv) : 2;
}
