// SPDX-License-Identifier: GPL-2.0-or-later
/* Programs of two threads that do not scale. The argument names one. */
#include "team.h"

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long turn OWN_LINES;

NOINLINE static void audit(void)
{
	pthread_mutex_lock(&ledger_lock);
	churn(1, 1000000);
	pthread_mutex_unlock(&ledger_lock);
}

static void *hold_long(void *unused)
{
	for (int round = 0; round < 120; round++) {
		churn(1, 100000);
		audit();
	}
	return unused;
}

/* On one CPU each hand-over takes a whole time slice. */
static void *take_turns(void *number)
{
	for (long round = (long)number; round < 100000; round += 2) {
		while (turn != round)
			continue;
		churn(1, 1000);
		turn = round + 1;
	}
	return NULL;
}

static void run_both(void *(*work)(void *))
{
	pthread_t other;

	pthread_create(&other, NULL, work, (void *)1);
	work(NULL);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "lock") == 0)
		run_both(hold_long);
	else if (strcmp(name, "turns") == 0)
		run_both(take_turns);
	else
		return 2;
	return 0;
}
