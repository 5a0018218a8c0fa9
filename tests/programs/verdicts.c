// SPDX-License-Identifier: GPL-2.0-or-later
/* Scenes that look alike in samples and deserve different verdicts. */
#include "team.h"

#include <sched.h>

static struct {
	long requests;
	volatile long generation;
} gauge OWN_LINES;

static void *count_beside(void *number, long pause)
{
	for (uint64_t state = 1; RUNNING;) {
		if (!number)
			INCREMENT(gauge.requests);
		else
			gauge.generation = (long)(state = churn(state, pause));
	}
	return NULL;
}

static void *busy_neighbour(void *number)
{
	return count_beside(number, 100);
}

/* Its pauses are shorter than a trap in a virtual machine. */
static void *frequent_neighbour(void *number)
{
	return count_beside(number, 3000);
}

static void *slow_neighbour(void *number)
{
	return count_beside(number, 100000);
}

/* Its pauses are long even beside a trap that goes through ptrace. */
static void *idle_neighbour(void *number)
{
	return count_beside(number, 500000);
}

/* Its load and its store come right after each other, and then it pauses. */
static void *slowly_counting_neighbour(void *number)
{
	while (number && RUNNING) {
		gauge.generation++;
		churn(1, 100000);
	}
	return count_beside(number, 0);
}

static void *bursty_neighbour(void *number)
{
	while (number && RUNNING) {
		for (int i = 0; i < 20; i++)
			gauge.generation++;
		churn(1, 4000000);
	}
	return count_beside(number, 0);
}

/* Both threads are always busy, and each has the line to itself for a millisecond at a time. */
static void *shifts(void *number)
{
	static struct {
		long done[2];
	} shift OWN_LINES;
	struct timespec time;

	while (RUNNING) {
		clock_gettime(CLOCK_MONOTONIC, &time);
		if (time.tv_nsec / 1000000 % 2 != (long)number)
			continue;
		for (int i = 0; i < 100; i++)
			INCREMENT(shift.done[(long)number]);
	}
	return NULL;
}

static struct {
	volatile int taken;
	volatile int limit;
	long used;
} quota OWN_LINES;

static void *spin_guarded(void *unused)
{
	while (RUNNING) {
		while (__atomic_exchange_n(&quota.taken, 1, __ATOMIC_ACQUIRE))
			;
		quota.used += quota.limit;
		__atomic_store_n(&quota.taken, 0, __ATOMIC_RELEASE);
		churn(1, 20);
	}
	return unused;
}

static struct {
	pthread_mutex_t lock;
	long entries;
	volatile long verbosity;
} journal OWN_LINES;

static void *mutex_guarded(void *unused)
{
	while (RUNNING) {
		pthread_mutex_lock(&journal.lock);
		journal.entries += journal.verbosity;
		pthread_mutex_unlock(&journal.lock);
	}
	return unused;
}

static void *read_outside_lock(void *unused)
{
	while (RUNNING) {
		pthread_mutex_lock(&journal.lock);
		journal.entries++;
		pthread_mutex_unlock(&journal.lock);
		for (int i = 0; i < 30; i++)
			churn(journal.verbosity, 10);
	}
	return unused;
}

static void *read_write_lock(void *unused)
{
	static pthread_rwlock_t table_lock OWN_LINES = PTHREAD_RWLOCK_INITIALIZER;

	while (RUNNING) {
		pthread_rwlock_rdlock(&table_lock);
		pthread_rwlock_unlock(&table_lock);
	}
	return unused;
}

static void *two_shared_counters(void *unused)
{
	static struct {
		long calls, bytes;
	} totals OWN_LINES;

	while (RUNNING) {
		INCREMENT(totals.calls);
		INCREMENT(totals.bytes);
	}
	return unused;
}

static void *crowd(void *number)
{
	static long tallies[8] OWN_LINES;

	while (RUNNING)
		INCREMENT(tallies[(long)number % 8]);
	return NULL;
}

/* Only two threads of a large pool have work. */
static void *pool(void *number)
{
	return (long)number < 2 ? crowd(number) : (void *)(long)usleep(team_milliseconds() * 1000);
}

static void *two_bugs(void *number)
{
	static int retries[2] OWN_LINES;
	static long sequence OWN_LINES;

	while (RUNNING) {
		INCREMENT(retries[(long)number]);
		INCREMENT(sequence);
	}
	return NULL;
}

enum {
	CELLS = 8192,
	LOCKS = 256,
	HUGE_CELLS = 1 << 26
};

static volatile double cells[CELLS] OWN_LINES;

static void *interleaved(void *number)
{
	while (RUNNING)
		for (long i = (long)number; i < CELLS; i += 2)
			cells[i] += 1;
	return NULL;
}

static void *blocked(void *number)
{
	while (RUNNING)
		for (long i = (long)number * CELLS / 2; i < ((long)number + 1) * CELLS / 2; i++)
			cells[i] += 1;
	return NULL;
}

static void *striped_locks(void *number)
{
	static pthread_mutex_t stripes[LOCKS] OWN_LINES;

	for (uint64_t state = (long)number; RUNNING;) {
		state = churn(state, 1);
		pthread_mutex_t *lock = &stripes[(state >> 40) % (LOCKS / 2) * 2 + (long)number];

		pthread_mutex_lock(lock);
		pthread_mutex_unlock(lock);
	}
	return NULL;
}

static void *shared_histogram(void *number)
{
	static int bins[1024] OWN_LINES;

	for (uint64_t state = (long)number; RUNNING;) {
		state = churn(state, 1);
		INCREMENT(bins[state >> 54]);
	}
	return NULL;
}

/* Interleaved, but a line has long left one cache when the other thread wants it. */
static void *too_large_to_matter(void *number)
{
	static volatile int table[HUGE_CELLS];

	for (uint64_t state = (long)number; RUNNING;) {
		state = churn(state, 1);
		table[(state >> 32) % (HUGE_CELLS / 2) * 2 + (long)number]++;
	}
	return NULL;
}

static void *neighbouring_lines(void *number)
{
	static struct {
		alignas(64) long value;
	} pair[2] OWN_LINES;

	while (RUNNING)
		INCREMENT(pair[(long)number].value);
	return NULL;
}

static void *brief_task(void *place)
{
	for (int i = 0; i < 150000; i++)
		INCREMENT(*(int *)place);
	return NULL;
}

static void *brief_threads(void *number)
{
	static int finished[2] OWN_LINES;
	pthread_t task;

	while (RUNNING && !pthread_create(&task, NULL, brief_task, &finished[(long)number]))
		pthread_join(task, NULL);
	return NULL;
}

static void *late(void *number)
{
	struct timespec start, time;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		churn(1, 100000);
		clock_gettime(CLOCK_MONOTONIC, &time);
	} while ((time.tv_sec - start.tv_sec) * 1000 + (time.tv_nsec - start.tv_nsec) / 1000000 <
		 team_milliseconds() * 2 / 3);
	return crowd(number);
}

/* Returns false for both threads or for neither. */
static int meet(long number, long round)
{
	static struct {
		volatile long round, stop;
	} arrived[2][16] OWN_LINES;

	if (!number && !RUNNING)
		arrived[0]->stop = round;
	arrived[number]->round = round;
	while (arrived[!number]->round < round)
		;
	return arrived[0]->stop != round;
}

static long partial_sums[2] OWN_LINES;

/* As in a parallel loop of OpenMP: some microseconds of work between barriers. */
static void *in_step(void *number)
{
	for (long round = 1; meet((long)number, round); round++)
		for (int i = 0; i < 3000; i++)
			INCREMENT(partial_sums[(long)number]);
	return NULL;
}

static void *brief_turns(void *number)
{
	for (long round = 1; meet((long)number, round); round++)
		for (int i = 0; i < 3000 && round % 2 == (long)number; i++)
			INCREMENT(partial_sums[(long)number]);
	return NULL;
}

static void confine_to_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "busy-neighbour", busy_neighbour, 2, NULL },
		{ "frequent-neighbour", frequent_neighbour, 2, NULL },
		{ "slow-neighbour", slow_neighbour, 2, NULL },
		{ "idle-neighbour", idle_neighbour, 2, NULL },
		{ "slowly-counting-neighbour", slowly_counting_neighbour, 2, NULL },
		{ "bursty-neighbour", bursty_neighbour, 2, NULL },
		{ "shifts", shifts, 2, NULL },
		{ "spin-guarded", spin_guarded, 2, NULL },
		{ "mutex-guarded", mutex_guarded, 2, NULL },
		{ "read-outside-lock", read_outside_lock, 2, NULL },
		{ "read-write-lock", read_write_lock, 2, NULL },
		{ "two-shared-counters", two_shared_counters, 2, NULL },
		{ "pair", crowd, 2, NULL },
		{ "crowd", crowd, 8, NULL },
		{ "pool", pool, 600, NULL },
		{ "one-cpu", crowd, 2, confine_to_one_cpu },
		{ "alone", crowd, 1, NULL },
		{ "two-bugs", two_bugs, 2, NULL },
		{ "interleaved", interleaved, 2, NULL },
		{ "blocked", blocked, 2, NULL },
		{ "striped-locks", striped_locks, 2, NULL },
		{ "shared-histogram", shared_histogram, 2, NULL },
		{ "too-large-to-matter", too_large_to_matter, 2, NULL },
		{ "neighbouring-lines", neighbouring_lines, 2, NULL },
		{ "brief-threads", brief_threads, 2, NULL },
		{ "late", late, 2, NULL },
		{ "in-step", in_step, 2, NULL },
		{ "brief-turns", brief_turns, 2, NULL },
		{ 0 },
	};

	(void)argc;
	return play(scenes, argv);
}
