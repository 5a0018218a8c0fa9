// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/locks.h"

static struct lock_total *total_for(struct sleep_report *report, const char *name)
{
	vec_each (lock, &report->locks)
		if (lock->name == name)
			return lock;
	return vec_push(&report->locks, { .name = name });
}

static void add_threads(sleeper_map *sum, const sleeper_map *threads)
{
	vec_each (thread, threads)
		hashmap_get(sum, thread->key)->time += thread->time;
}

static int by_thread_time(const void *a, const void *b)
{
	const struct sleeper *x = a, *y = b;

	return COMPARE(y->time, x->time) ?: COMPARE(x->key, y->key);
}

static int by_lock_time(const void *a, const void *b)
{
	const struct lock_total *x = a, *y = b;

	return COMPARE(y->time, x->time) ?: strcmp(x->name, y->name);
}

void sum_locks(struct sleep_report *report)
{
	vec_each (sleep, &report->sleeps) {
		if (sleep->kind != WAIT_LOCK || !*sleep->object)
			continue;

		struct lock_total *lock = total_for(report, sleep->object);

		lock->time += sleep->time;
		add_threads(&lock->waiters, &sleep->threads);
		add_threads(&lock->holders, &sleep->holders);
	}
	vec_each (lock, &report->locks) {
		hashmap_sort(&lock->waiters, by_thread_time);
		hashmap_sort(&lock->holders, by_thread_time);
	}
	vec_sort(&report->locks, by_lock_time);
}
