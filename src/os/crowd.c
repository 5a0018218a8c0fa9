// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/crowd.h"

#include "os/procfs.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

enum {
	CROWD_PER_CPU = 16
};

/* The terminal's signals do not reach another session. */
static int relay_signals_until_end(pid_t child, const sigset_t *signals)
{
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		int number = sigwaitinfo(signals, nullptr);

		if (number > 0 && number != SIGCHLD)
			kill(child, number);
	}
	return status;
}

bool escape_crowd(int *status)
{
	const int awaited[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD };
	pid_t parent = getpid();
	sigset_t signals, old_mask;

	if (runnable_threads() <= CROWD_PER_CPU * (size_t)get_nprocs() ||
	    setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0)
		return false;
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, nullptr);
	sigprocmask(SIG_BLOCK, &signals, &old_mask);

	pid_t child = fork();

	if (child > 0)
		*status = relay_signals_until_end(child, &signals);
	if (child == 0) {
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		if (getppid() != parent)
			raise(SIGTERM);
	}
	sigprocmask(SIG_SETMASK, &old_mask, nullptr);
	return child > 0;
}
