// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/job_control.h"

#include "os/procfs.h"
#include "util/clock.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define WATCH_INTERVAL (20 * MILLISECOND)

static bool is_stopped(pid_t pid)
{
	AUTO_VEC u32_vec tids = {};
	struct thread_stat stat;

	if (!read_thread_stat(pid, pid, &stat))
		return false;
	if (stat.state != 'Z')
		return stat.state == 'T';
	/* The main thread may have exited before the others. */
	list_threads(pid, &tids);
	vec_each (tid, &tids)
		if (read_thread_stat(pid, *tid, &stat) && stat.state == 'T')
			return true;
	return false;
}

int stop_signal_of(pid_t pid)
{
	if (!is_stopped(pid))
		return 0;

	AUTO_FREE char *path = format("/proc/%d/stat", pid);
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	char text[1024] = "";

	if (file)
		text[fread(text, 1, sizeof(text) - 1, file)] = '\0';

	/* The last field, exit_code, has the signal, unless the kernel hides it from us. */
	const char *last_field = strrchr(text, ' ');
	long signal = last_field ? strtol(last_field, nullptr, 10) : 0;

	if (signal == SIGSTOP || signal == SIGTTIN || signal == SIGTTOU)
		return (int)signal;
	return SIGTSTP;
}

[[noreturn]] static void continue_us_after(pid_t program, pid_t us)
{
	const struct timespec interval = { .tv_nsec = WATCH_INTERVAL };

	prctl(PR_SET_NAME, "stop-watcher");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setsid(); /* out of reach of what stops the job */
	/* We are killed when the parent runs again. One signal might come before it has stopped. */
	while (getppid() == us) {
		nanosleep(&interval, nullptr);
		if (!is_stopped(program))
			kill(us, SIGCONT);
	}
	_exit(0);
}

static bool was_told_to_continue(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

static void stop_with(int signal)
{
	struct sigaction old_action;
	sigset_t set, old_mask;
	bool replaced =
		sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, &old_action) == 0;

	sigemptyset(&set);
	sigaddset(&set, signal);
	/* Raised while blocked, so that we stop only once if it was pending already. */
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &set, &old_mask);
	sigprocmask(SIG_SETMASK, &old_mask, nullptr);
	if (replaced)
		sigaction(signal, &old_action, nullptr);
}

pid_t stop_along_with(pid_t program, int signal)
{
	pid_t us = getpid();
	pid_t watcher = fork();

	if (watcher == 0)
		continue_us_after(program, us);
	/* To stop would discard a SIGCONT that we have yet to pass on. */
	if (!was_told_to_continue())
		stop_with(signal);
	if (watcher > 0) {
		kill(watcher, SIGKILL);
		waitpid(watcher, nullptr, 0);
	}
	return watcher;
}
