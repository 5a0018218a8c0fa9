// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/target.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const int forwarded[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };

static bool take_over_signals(struct target *target, struct error *error)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(forwarded); i++)
		sigaddset(&set, forwarded[i]);
	sigaddset(&set, SIGCHLD);
	/* A failed write of ours must come back as an error, not end us. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &target->old_mask);
	/* Were SIGCHLD ignored, the kernel would discard the exit status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &target->old_child_action);
	target->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return target->signals >= 0 || fail_errno(error, "cannot watch signals");
}

static void restore_signals(const struct target *target)
{
	sigaction(SIGCHLD, &target->old_child_action, NULL);
	sigprocmask(SIG_SETMASK, &target->old_mask, NULL);
}

static _Noreturn void exec_when_released(const struct target *target, int gate)
{
	char go;

	restore_signals(target);
	if (read(gate, &go, 1) == 1) {
		execvp(target->argv[0], target->argv);
		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_OWN_FAILURE);
}

bool target_prepare(struct target *target, char *const *argv, struct error *error)
{
	int ends[2];

	*target = (struct target){ .argv = argv, .gate = -1 };
	if (!take_over_signals(target, error) || !witness_start(&target->witness, error))
		return false;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot create a socket");
	AUTO_CLOSE int theirs = ends[1];
	target->gate = ends[0];
	target->pid = fork();
	if (target->pid == 0) {
		close(target->gate);
		exec_when_released(target, theirs);
	}
	return target->pid > 0 || fail_errno(error, "cannot create a process");
}

bool target_release(struct target *target, struct error *error)
{
	const char *command = target->argv[0];
	int code = 0;

	send(target->gate, "", 1, MSG_NOSIGNAL);
	bool started = read(target->gate, &code, sizeof(code)) != sizeof(code);

	if (started)
		close_at(&target->gate);
	else if (code == ENOENT && !strchr(command, '/') && access(command, X_OK) == 0)
		error_set(error, code, "%s: command not found; did you mean ./%s?", command,
			  command);
	else if (code == ENOENT && !strchr(command, '/'))
		error_set(error, code, "%s: command not found", command);
	else if (code == ENOENT && access(command, F_OK) == 0)
		error_set(error, code, "cannot run %s: its interpreter is missing", command);
	else
		error_set(error, code, "cannot run %s: %s", command, strerror(code));
	return started;
}

void target_update(struct target *target)
{
	struct signalfd_siginfo info;

	while (read(target->signals, &info, sizeof(info)) == sizeof(info)) {
		int signal = (int)info.ssi_signo;

		if (target->ended || signal == SIGPIPE || signal == SIGXFSZ)
			continue;
		if (signal == SIGCHLD)
			target->ended =
				wait4(target->pid, &target->status, WNOHANG, &target->usage) > 0;
		else if (!witness_saw(&target->witness, signal))
			kill(target->pid, signal);
	}
}

void target_close(struct target *target)
{
	if (!target->argv)
		return;
	if (target->gate >= 0 && target->pid > 0) {
		kill(target->pid, SIGKILL);
		waitpid(target->pid, NULL, 0);
	}
	target->ended = true;
	target_update(target);
	witness_stop(&target->witness);
	close_at(&target->gate);
	close_at(&target->signals);
	restore_signals(target);
	target->argv = NULL;
}

int target_failure_status(const struct error *error)
{
	return error->code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int target_pass_on_status(int status)
{
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);

	int fatal = WTERMSIG(status);
	sigset_t set;

	fflush(NULL);
	prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the program's */
	signal(fatal, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, fatal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(fatal);
	return 128 + fatal;
}
