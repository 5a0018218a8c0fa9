// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `large_pool THREADS` is a server at a quiet hour. Two of its threads share a line falsely, and
 * the others wake now and then. It prints a line once all of them have started. The two have the
 * first two CPUs, and the others use all, whichever the program was given.
 */
#include "team.h"

#include <sched.h>
#include <stdio.h>

enum {
	BUSY_THREADS = 2,
	NAP_SECONDS = 10,
	STACK_SIZE = 256 << 10
};

static volatile int served[BUSY_THREADS] OWN_LINES;
static volatile int all_started OWN_LINES;

static NOINLINE void serve(volatile int *count)
{
	/* While the pool starts, a small host has no room to run two threads side by side. */
	while (!all_started)
		churn(1, 100000);
	while (RUNNING)
		(*count)++;
}

static void *work(void *number)
{
	if ((long)number < BUSY_THREADS) {
		cpu_set_t own_cpu = { 0 };

		CPU_SET((long)number, &own_cpu);
		sched_setaffinity(0, sizeof(own_cpu), &own_cpu);
		serve(&served[(long)number]);
	}
	/* The first naps differ, so that the threads do not all wake at once. */
	usleep(churn((long)number, 1) % (NAP_SECONDS * 1000000UL));
	while (RUNNING)
		sleep(NAP_SECONDS);
	return NULL;
}

static void start_threads(long count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (long number = 0; number < count; number++)
		if (pthread_create(&thread, &attributes, work, (void *)number))
			abort();
}

int main(int argc, char **argv)
{
	cpu_set_t all_cpus;

	if (argc != 2)
		return 2;
	memset(&all_cpus, 0xff, sizeof(all_cpus));
	sched_setaffinity(0, sizeof(all_cpus), &all_cpus);
	start_threads(strtol(argv[1], NULL, 10));
	all_started = 1;
	puts("started");
	fflush(stdout);
	usleep(team_milliseconds() * 1000);
	return 0;
}
