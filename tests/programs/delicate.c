// SPDX-License-Identifier: GPL-2.0-or-later
/* Scenes that would notice a careless sampling library. Each aborts or dies if it does. */
#include "team.h"

#include <assert.h>
#include <errno.h>
#include <execinfo.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>

static struct {
	long first, second;
} tally OWN_LINES;

static int pipe_ends[2];

static NOINLINE void contend(const void *number, int times)
{
	long *counter = number ? &tally.second : &tally.first;

	while (times--)
		INCREMENT(*counter);
}

static void *only_contend(void *number)
{
	while (RUNNING)
		contend(number, 1000);
	return NULL;
}

static void open_pipe(void)
{
	if (pipe(pipe_ends))
		abort();
}

static void *gathered_writes(void *number)
{
	static char block[1 << 18], received[1 << 16];
	const struct iovec parts[] = { { block, sizeof(block) }, { block, sizeof(block) } };

	while (!number && RUNNING) {
		contend(number, 20000);

		ssize_t written = writev(pipe_ends[1], parts, 2);

		assert(written == 2 * sizeof(block));
	}
	if (!number)
		close(pipe_ends[1]);
	while (number && read(pipe_ends[0], received, sizeof(received)) > 0)
		contend(number, 5000);
	return NULL;
}

/* The call is made all the time, so that a tracer often has to let go of a thread for it. */
static void *frequent_calls(void *number)
{
	pid_t own = gettid();

	while (RUNNING) {
		contend(number, 3);
		assert(getpgid(own) == getpgrp());
		(void)churn(1, 3000);
	}
	return NULL;
}

/* The kernel runs a thread's pending work inside this wait, and with it most kinds of timer. */
static void *ring_waits(void *number)
{
	struct io_uring_params parameters = { 0 };
	struct __kernel_timespec moment = { .tv_nsec = 1000 };
	struct io_uring_getevents_arg timeout = { .ts = (uintptr_t)&moment };
	long ring = syscall(SYS_io_uring_setup, 1, &parameters);

	while (RUNNING) {
		contend(number, 100);
		if (ring < 0)
			continue;

		long result = syscall(SYS_io_uring_enter, ring, 0, 1,
				      IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, &timeout,
				      sizeof(timeout));

		assert(result < 0 && errno != EINTR);
	}
	return NULL;
}

static void *blocked_signals(void *number)
{
	const struct timespec moment = { .tv_nsec = 1000 };
	sigset_t all, none;

	sigfillset(&all);
	sigemptyset(&none);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (RUNNING) {
		contend(number, 50000);
		assert(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
		assert(ppoll(NULL, 0, &moment, &none) == 0);
	}
	return NULL;
}

static void reset_everything(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	closefrom(STDERR_FILENO + 1);
}

static void *full_stack(void *number)
{
	pthread_attr_t attributes;
	void *lowest;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &lowest, &size);

	volatile char filler[(char *)&size - (char *)lowest - 512];

	filler[0] = 0;
	only_contend(number);
	return filler[0] ? number : NULL;
}

static void *own_filter(void *number)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 5, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_futex, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_munmap, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		abort();
	return only_contend(number);
}

/* SIGCHLD is ignored, so the ends of one thread's children must not wake another. */
static void *many_children(void *number)
{
	struct epoll_event event;
	int poller = epoll_create1(0);

	while (RUNNING && (long)number == 2)
		assert(epoll_wait(poller, &event, 1, 50) == 0);
	while (RUNNING && !number) {
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		while (waitpid(child, NULL, WNOHANG) == 0)
			contend(number, 20000);
	}
	return only_contend(number);
}

/* The C library does this with the same signal as the timers. */
static void *changing_ids(void *number)
{
	while (RUNNING) {
		contend(number, 20000);
		assert(setgid(getgid()) == 0);
	}
	return NULL;
}

/* The library starts each thread, and must not show in its backtrace. */
static void *own_backtrace(void *number)
{
	void *frames[16];
	int count = backtrace(frames, 16);
	char **names = backtrace_symbols(frames, count);

	for (int i = 0; i < count; i++)
		assert(!strstr(names[i], "memc2c-sampler"));
	free(names);
	return only_contend(number);
}

static int contend_in_c11(void *number)
{
	only_contend(number);
	return 7;
}

static void *c11_threads(void *number)
{
	thrd_t thread;
	int result;

	assert(thrd_create(&thread, contend_in_c11, number) == thrd_success);
	assert(thrd_join(thread, &result) == thrd_success && result == 7);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "plain", only_contend, 2, NULL },
		{ "gathered-writes", gathered_writes, 2, open_pipe },
		{ "frequent-calls", frequent_calls, 2, NULL },
		{ "ring-waits", ring_waits, 2, NULL },
		{ "blocked-signals", blocked_signals, 2, NULL },
		{ "reset", only_contend, 2, reset_everything },
		{ "full-stack", full_stack, 2, NULL },
		{ "own-filter", own_filter, 2, NULL },
		{ "many-children", many_children, 3, NULL },
		{ "changing-ids", changing_ids, 2, NULL },
		{ "backtrace", own_backtrace, 2, NULL },
		{ "c11", c11_threads, 2, NULL },
		{ 0 },
	};

	(void)argc;
	return play(scenes, argv);
}
