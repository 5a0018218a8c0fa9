// SPDX-License-Identifier: GPL-2.0-or-later
/* Falsely shares a line, and then does what profilers dislike. */
#include "team.h"
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static long counts[2] __attribute__((aligned(256)));

static int naps;

static void *work(void *number)
{
	for (long i = 0; RUNNING; i++) {
		INCREMENT(counts[(long)number]);
		if (naps && i % 1500 == 0)
			usleep(20);
	}
	return NULL;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	const char *deed = argc > 1 ? argv[1] : "";
	pthread_t thread;

	for (int i = 0; !strcmp(deed, "threads") && i < 1000; i++)
		if (pthread_create(&thread, NULL, idle, NULL))
			return 1;
	naps = !strcmp(deed, "switches");
	if (naps)
		prctl(PR_SET_TIMERSLACK, 1);
	run_team(2, work);
	if (!strcmp(deed, "crash"))
		raise(SIGSEGV);
	if (!strcmp(deed, "exec"))
		execlp("true", "true", NULL);
	if (!strcmp(deed, "daemon") && daemon(0, 0) == 0)
		sleep(1);
	for (int i = 0; !strcmp(deed, "forks") && i < 2500; i++)
		if (fork() == 0)
			_exit(0);
		else if (wait(NULL) < 0)
			return 1;
	return 0;
}
