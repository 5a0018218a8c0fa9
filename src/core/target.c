// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/target.h"

#include "core/clock.h"
#include "core/vec.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const int forwarded[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };

bool target_init(struct target *target, char *const *argv, struct error *error)
{
	sigset_t set;

	*target = (struct target){ .argv = argv && *argv ? argv : NULL,
				   .gate = -1,
				   .initialised = true };
	/* Events need a descriptor for each CPU and thread. */
	getrlimit(RLIMIT_NOFILE, &target->old_file_limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ target->old_file_limit.rlim_max,
						   target->old_file_limit.rlim_max });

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
	if (target->signals < 0)
		return fail_errno(error, "cannot watch signals");
	return !target->argv || witness_start(&target->witness, error);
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
	setrlimit(RLIMIT_NOFILE, &target->old_file_limit);
	if (read(gate, &go, 1) == 1) {
		execvp(target->argv[0], target->argv);
		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(EXIT_OWN_FAILURE);
}

static _Noreturn void guard(const struct target *target, const struct guardian *guardian, int gate)
{
	pid_t child = target->argv ? fork() : 0;
	u32 kept[] = { guardian->fds[0], guardian->fds[1], UINT32_MAX }, first = 0;

	if (target->argv && child == 0)
		exec_when_released(target, gate);
	send(gate, &child, sizeof(child), MSG_NOSIGNAL);
	qsort(kept, ARRAY_SIZE(kept), sizeof(*kept), compare_u32);
	for (size_t i = 0; i < ARRAY_SIZE(kept); first = kept[i++] + 1)
		if (first < kept[i])
			close_range(first, kept[i] - 1, 0);
	if (child >= 0)
		guardian->run(guardian->context, child, target->guarded_end);
	_exit(0);
}

static void discard_child(struct target *target)
{
	if (target->gate >= 0 && target->pid > 0) {
		kill(target->pid, SIGKILL);
		waitpid(target->guardian ?: target->pid, NULL, 0);
	}
	if (target->guarded_end)
		munmap(target->guarded_end, sizeof(*target->guarded_end));
	close_at(&target->gate);
	target->pid = target->guardian = 0;
	target->guarded_end = NULL;
}

bool target_fork(struct target *target, const struct guardian *guardian, struct error *error)
{
	int ends[2];

	discard_child(target);
	target->ended = false;
	if (!target->argv && !guardian)
		return true;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot create a socket");
	if (guardian) {
		void *shared = mmap(NULL, sizeof(*target->guarded_end), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		target->guarded_end = checked(shared == MAP_FAILED ? NULL : shared);
		target->guarded_end->status = W_EXITCODE(EXIT_OWN_FAILURE, 0);
	}
	target->gate = ends[0];
	target->pid = fork();
	if (target->pid == 0) {
		close(target->gate);
		if (guardian)
			guard(target, guardian, ends[1]);
		exec_when_released(target, ends[1]);
	}
	close(ends[1]);
	if (guardian && target->pid > 0) {
		target->guardian = target->pid;
		if (read(target->gate, &target->pid, sizeof(target->pid)) != sizeof(target->pid))
			target->pid = -1;
	}
	return target->pid >= 0 || fail_errno(error, "cannot create a process");
}

bool target_release(struct target *target, struct error *error)
{
	if (!target->argv)
		return true;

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

static void reap(struct target *target)
{
	target->ended = wait4(target->guardian ?: target->pid, &target->end.status, WNOHANG,
			      &target->end.usage) > 0;
	if (target->ended && target->guardian)
		target->end = *target->guarded_end;
}

static void take_signals(struct target *target)
{
	struct signalfd_siginfo info;

	while (read(target->signals, &info, sizeof(info)) == sizeof(info)) {
		int signal = (int)info.ssi_signo;

		target->interrupted |= signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
				       signal == SIGQUIT;
		if (!target->argv)
			target->ended = target->interrupted;
		if (target->ended || !target->pid || signal == SIGPIPE || signal == SIGXFSZ)
			continue;
		if (signal == SIGCHLD)
			reap(target);
		else if (!witness_saw(&target->witness, signal))
			kill(target->pid, signal);
	}
}

void target_wait(struct target *target, int fd, u64 deadline)
{
	struct pollfd waits[] = { { target->signals, POLLIN, 0 }, { fd, POLLIN, 0 } };
	struct timespec timeout = time_until(deadline);

	if (ppoll(waits, ARRAY_SIZE(waits), &timeout, NULL) > 0 && waits[0].revents)
		take_signals(target);
}

void target_close(struct target *target)
{
	if (!target->initialised)
		return;
	discard_child(target);
	take_signals(target);
	witness_stop(&target->witness);
	close_at(&target->signals);
	restore_signals(target);
	target->initialised = false;
}

int target_failure_status(const struct error *error)
{
	return error->code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

char *target_failure_phrase(int status)
{
	return WIFSIGNALED(status) ? format("was killed by signal %d", WTERMSIG(status))
				   : format("failed with status %d", WEXITSTATUS(status));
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
