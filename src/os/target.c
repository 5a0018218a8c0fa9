// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/target.h"

#include "os/job_control.h"
#include "util/clock.h"
#include "util/vec.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const int forwarded[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
				 SIGUSR1, SIGUSR2, SIGALRM, SIGCONT };
static const int terminal_stops[] = { SIGTSTP, SIGTTIN, SIGTTOU };

/* Only a parent is told of a stop, so behind a supervisor we have to look. */
#define STOP_CHECK_INTERVAL (100 * MILLISECOND)

static sigset_t terminal_stop_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(terminal_stops); i++)
		sigaddset(&set, terminal_stops[i]);
	return set;
}

/* While the program runs, it decides whether and when Ctrl-Z stops the job. */
static void leave_stops_to_program(const struct target *target, bool leave)
{
	sigset_t set = terminal_stop_set();

	for (size_t i = 0; i < ARRAY_SIZE(terminal_stops); i++)
		if (sigismember(&target->old_mask, terminal_stops[i]))
			sigdelset(&set, terminal_stops[i]);
	/* A stop that is still pending was meant for the program, which has ended without stopping.
	 */
	while (!leave && sigtimedwait(&set, nullptr, &(struct timespec){}) > 0)
		;
	sigprocmask(leave ? SIG_BLOCK : SIG_UNBLOCK, &set, nullptr);
}

bool target_init(struct target *target, char *const *argv, struct error *error)
{
	sigset_t set;

	*target = (struct target){ .argv = argv && *argv ? argv : nullptr,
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
	for (size_t i = 0; target->argv && i < ARRAY_SIZE(terminal_stops); i++)
		sigaddset(&set, terminal_stops[i]);
	target->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (target->signals < 0)
		return fail_errno(error, "cannot watch signals");
	return !target->argv || signal_origin_start(&target->origin, error);
}

static void restore_signals(const struct target *target)
{
	sigaction(SIGCHLD, &target->old_child_action, nullptr);
	sigprocmask(SIG_SETMASK, &target->old_mask, nullptr);
}

[[noreturn]] static void exec_when_released(const struct target *target, int gate)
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

[[noreturn]] static void supervise(const struct target *target, const struct supervisor *supervisor,
				   int gate)
{
	pid_t child = target->argv ? fork() : 0;

	/* The child gives its own id, or our death just now would leave both ends waiting. */
	if (target->argv && child == 0) {
		child = getpid();
		send(gate, &child, sizeof(child), MSG_NOSIGNAL);
		exec_when_released(target, gate);
	}
	if (child <= 0)
		send(gate, &child, sizeof(child), MSG_NOSIGNAL);
	/*
	 * The kernel drops terminal stops in a job that no shell could resume. It would take a
	 * parent in another group of the same session for such a shell.
	 */
	setsid();
	close_all_but(supervisor->fds[0], supervisor->fds[1]);
	if (child >= 0)
		supervisor->run(supervisor->context, child, target->supervised_end);
	_exit(0);
}

static pid_t own_child(const struct target *target)
{
	return target->supervisor ? target->supervisor : target->pid;
}

static void discard_child(struct target *target)
{
	if (target->gate >= 0 && target->pid > 0) {
		kill(target->pid, SIGKILL);
		waitpid(own_child(target), nullptr, 0);
	}
	if (target->supervised_end)
		munmap(target->supervised_end, sizeof(*target->supervised_end));
	close_at(&target->gate);
	target->pid = target->supervisor = 0;
	target->supervised_end = nullptr;
}

bool target_fork(struct target *target, const struct supervisor *supervisor, struct error *error)
{
	int ends[2];

	discard_child(target);
	target->ended = false;
	if (!target->argv && !supervisor)
		return true;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot create a socket");
	if (supervisor) {
		void *shared = mmap(nullptr, sizeof(*target->supervised_end),
				    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		target->supervised_end = checked(shared == MAP_FAILED ? nullptr : shared);
		target->supervised_end->status = W_EXITCODE(EXIT_OWN_FAILURE, 0);
		/* If the supervisor is killed, the program becomes our child. */
		if (target->argv)
			target->adopts = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
	}
	target->gate = ends[0];
	target->pid = fork();
	if (target->pid == 0) {
		close(target->gate);
		if (supervisor)
			supervise(target, supervisor, ends[1]);
		exec_when_released(target, ends[1]);
	}
	close(ends[1]);
	if (supervisor && target->pid > 0) {
		target->supervisor = target->pid;
		if (read(target->gate, &target->pid, sizeof(target->pid)) != sizeof(target->pid))
			target->pid = -1;
	}
	return target->pid >= 0 || fail_errno(error, "cannot create a process");
}

bool target_set_cpus(const struct target *target, const u32_vec *cpus, struct error *error)
{
	u32 highest = 0;

	vec_each (cpu, cpus)
		highest = MAX(highest, *cpu);

	size_t size = CPU_ALLOC_SIZE(highest + 1);
	AUTO_FREE cpu_set_t *set = allocate(size, 1);

	vec_each (cpu, cpus)
		CPU_SET_S(*cpu, size, set);
	return sched_setaffinity(target->pid, size, set) == 0 ||
	       fail_errno(error, "cannot choose the program's CPUs");
}

bool target_release(struct target *target, struct error *error)
{
	if (!target->argv)
		return true;

	const char *command = target->argv[0];
	int code = 0;

	leave_stops_to_program(target, true);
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

static void end_with(struct target *target, struct program_end end)
{
	target->end = end;
	target->ended = true;
	leave_stops_to_program(target, false);
}

static void take_exit(struct target *target, pid_t pid, struct program_end end)
{
	siginfo_t info;

	if (pid == target->pid) {
		end_with(target, end);
	} else if (pid == target->supervisor) {
		bool orphaned = waitid(P_PID, target->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;

		target->supervisor = 0;
		if (!orphaned)
			end_with(target, *target->supervised_end);
	} else if (pid == target->origin.pid) {
		signal_origin_forget(&target->origin);
	}
}

/* Whoever adopts the program adopts all the orphans below it, and must reap them too. */
static void reap(struct target *target)
{
	pid_t wanted = target->adopts ? -1 : own_child(target);
	struct program_end end;

	for (pid_t pid; (pid = wait4(wanted, &end.status, WNOHANG, &end.usage)) > 0;)
		take_exit(target, pid, end);
}

/* A stop signal and SIGCONT cancel each other, so signal_origin may have lost the earlier one. */
static bool is_cancelled(int signal)
{
	sigset_t pending, stops = terminal_stop_set();

	sigpending(&pending);
	if (sigismember(&stops, signal))
		return sigismember(&pending, SIGCONT);
	sigandset(&pending, &pending, &stops);
	return signal == SIGCONT && !sigisemptyset(&pending);
}

static void pass_on(const struct target *target, int signal, pid_t sender)
{
	bool sent_to_group = signal_was_sent_to_group(&target->origin, signal);

	if (sent_to_group && getpgid(target->pid) == getpgrp())
		return;
	if (signal == SIGCONT && target->stop_watcher && sender == target->stop_watcher)
		return;
	if (!is_cancelled(signal))
		kill(target->pid, signal);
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
		else
			pass_on(target, signal, (pid_t)info.ssi_pid);
	}
}

static bool is_running_program(const struct target *target)
{
	return target->argv && target->pid > 0 && !target->ended;
}

static void follow_stop(struct target *target)
{
	int signal = is_running_program(target) ? stop_signal_of(target->pid) : 0;

	target->next_stop_check = now() + STOP_CHECK_INTERVAL;
	if (!signal)
		return;
	/* A stop sent to us alone may have cancelled a SIGCONT that signal_origin still holds. */
	signal_was_sent_to_group(&target->origin, SIGCONT);
	if (stop_signal_of(target->pid))
		target->stop_watcher = stop_along_with(target->pid, signal);
}

void target_wait_for_any(struct target *target, const int *fds, size_t count, u64 deadline)
{
	AUTO_FREE struct pollfd *waits = allocate(count + 1, sizeof(*waits));
	int ready;

	waits[0] = (struct pollfd){ target->signals, POLLIN, 0 };
	for (size_t i = 0; i < count; i++)
		waits[i + 1] = (struct pollfd){ fds[i], POLLIN, 0 };
	do {
		bool looks = target->supervisor && is_running_program(target);
		struct timespec timeout =
			time_until(looks ? MIN(deadline, target->next_stop_check) : deadline);

		ready = ppoll(waits, count + 1, &timeout, nullptr);

		bool signalled = ready > 0 && waits[0].revents;

		if (signalled)
			take_signals(target);
		if (signalled || (looks && now() >= target->next_stop_check))
			follow_stop(target);
	} while (ready == 0 && now() < deadline);
}

void target_wait(struct target *target, int fd, u64 deadline)
{
	target_wait_for_any(target, &fd, 1, deadline);
}

void target_close(struct target *target)
{
	if (!target->initialised)
		return;
	discard_child(target);
	take_signals(target);
	signal_origin_stop(&target->origin);
	close_at(&target->signals);
	restore_signals(target);
	setrlimit(RLIMIT_NOFILE, &target->old_file_limit);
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

	fflush(nullptr);
	prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the program's */
	signal(fatal, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, fatal);
	sigprocmask(SIG_UNBLOCK, &set, nullptr);
	raise(fatal);
	return 128 + fatal;
}
