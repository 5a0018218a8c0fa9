// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs threads for a fixed time, so that a test takes as long on a fast machine as on a slow one.
 */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif
#include <pthread.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define OWN_LINES __attribute__((aligned(256)))
#define NOINLINE __attribute__((noinline))
#define INCREMENT(place) __atomic_fetch_add(&(place), 1, __ATOMIC_RELAXED)

static struct {
	volatile int stopped;
} team OWN_LINES __attribute__((unused));

#define RUNNING (!team.stopped)

static inline unsigned team_milliseconds(void)
{
	const char *text = getenv("RUN_MS");

	return text ? strtoul(text, NULL, 10) : 500;
}

/* Starts `count` threads, each given its number, and stops them when the time is up. */
static inline void run_team(long count, void *(*work)(void *))
{
	pthread_t *threads = (pthread_t *)calloc(count, sizeof(pthread_t));

	team.stopped = 0;
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, (void *)i))
			abort();
	usleep(team_milliseconds() * 1000);
	team.stopped = 1;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

/* Takes about a nanosecond a round, in registers. */
static inline uint64_t churn(uint64_t state, long rounds)
{
	while (rounds--) {
		state = state * 2862933555777941757U + 3037000493U;
		__asm__ volatile("" : "+r"(state));
	}
	return state;
}

static inline void stay_on_cpu(long number)
{
	cpu_set_t cpu;

	CPU_ZERO(&cpu);
	CPU_SET(number, &cpu);
	sched_setaffinity(0, sizeof(cpu), &cpu);
}

struct scene {
	const char *name;
	void *(*work)(void *);
	long threads;
	void (*prepare)(void);
};

/* The main function of a program with several scenes, one of which its argument names. */
static inline int play(const struct scene *scenes, char **argv)
{
	for (; scenes->name; scenes++) {
		if (!argv[1] || strcmp(argv[1], scenes->name) != 0)
			continue;
		if (scenes->prepare)
			scenes->prepare();
		run_team(scenes->threads, scenes->work);
		return 0;
	}
	return 2;
}
