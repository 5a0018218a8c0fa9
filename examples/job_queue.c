// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two workers each count their own jobs and share no data, yet they slow each other down.
 * Run `memc2c record` on it to see why, and `memc2c fix` to see the cure.
 */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
	JOBS = 40000000
};

struct queue_stats {
	atomic_long parsed;
	atomic_long stored;
};

static alignas(64) struct queue_stats stats;

static void *parse_jobs(void *unused)
{
	pthread_setname_np(pthread_self(), "parser");
	for (long job = 0; job < JOBS; job++)
		stats.parsed++;
	return unused;
}

static void *store_jobs(void *unused)
{
	pthread_setname_np(pthread_self(), "storer");
	for (long job = 0; job < JOBS; job++)
		stats.stored++;
	return unused;
}

int main(void)
{
	pthread_t parser, storer;

	pthread_create(&parser, NULL, parse_jobs, NULL);
	pthread_create(&storer, NULL, store_jobs, NULL);
	pthread_join(parser, NULL);
	pthread_join(storer, NULL);
	printf("parsed %ld jobs, stored %ld\n", (long)stats.parsed, (long)stats.stored);
	return 0;
}
