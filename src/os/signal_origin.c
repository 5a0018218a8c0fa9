// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/signal_origin.h"

#include "util/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	ANSWER_CHECK_MS = 50
};

[[noreturn]] static void answer_questions(int socket)
{
	const struct timespec patience = { .tv_nsec = 10 * MILLISECOND };
	sigset_t all;
	u8 signal;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, nullptr);
	/* Under another name, `pkill memc2c` does not look like a signal to the group. */
	prctl(PR_SET_NAME, "signal-witness");
	dup2(socket, STDIN_FILENO);
	close_all_but(STDIN_FILENO, STDIN_FILENO);
	while (read(STDIN_FILENO, &signal, 1) == 1) {
		sigset_t wanted;
		siginfo_t info;

		sigemptyset(&wanted);
		sigaddset(&wanted, signal);
		u8 seen = sigtimedwait(&wanted, &info, &patience) == signal &&
			  info.si_pid != getppid();
		send(STDIN_FILENO, &seen, 1, MSG_NOSIGNAL);
	}
	_exit(0);
}

bool signal_origin_start(struct signal_origin *origin, struct error *error)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot create a socket");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return fail_errno(error, "cannot create a process");
	if (pid == 0)
		answer_questions(theirs);
	*origin = (struct signal_origin){ pid, take_fd(&ours) };
	return true;
}

bool signal_was_sent_to_group(const struct signal_origin *origin, int signal)
{
	struct pollfd answer = { origin->socket, POLLIN, 0 };
	u8 byte = signal;

	if (!origin->pid || send(origin->socket, &byte, 1, MSG_NOSIGNAL) != 1)
		return false;
	/* SIGSTOP may have been sent to the group, and SIGCONT to us alone. */
	while (poll(&answer, 1, ANSWER_CHECK_MS) == 0)
		kill(origin->pid, SIGCONT);
	return read(origin->socket, &byte, 1) == 1 && byte;
}

void signal_origin_forget(struct signal_origin *origin)
{
	close(origin->socket);
	origin->pid = 0;
}

void signal_origin_stop(struct signal_origin *origin)
{
	if (!origin->pid)
		return;
	kill(origin->pid, SIGKILL);
	waitpid(origin->pid, nullptr, 0);
	signal_origin_forget(origin);
}
