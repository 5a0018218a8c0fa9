// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/sleep_report.h"

void sleep_free(struct sleep *sleep)
{
	vec_free(&sleep->frames);
	hashmap_free(&sleep->threads);
	hashmap_free(&sleep->holders);
	vec_free(&sleep->main_wakers);
}

void sleep_report_free(struct sleep_report *report)
{
	vec_each (sleep, &report->sleeps)
		sleep_free(sleep);
	vec_each (thread, &report->threads)
		hashmap_free(&thread->wakers);
	vec_each (lock, &report->locks) {
		hashmap_free(&lock->waiters);
		hashmap_free(&lock->holders);
	}
	vec_free(&report->locks);
	vec_free(&report->sleeps);
	vec_free(&report->threads);
	vec_free(&report->stays);
	vec_free(&report->notes);
	hashmap_free(&report->all_threads);
	pool_free(&report->strings);
}
