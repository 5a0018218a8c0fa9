// SPDX-License-Identifier: GPL-2.0-or-later
/* Scenes that notice a careless tracer. Each aborts if it does. */
#include "team.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

static long counters[8] OWN_LINES;
static int channel[2];

static void contend(void *number, int times)
{
	while (times--)
		INCREMENT(counters[(long)number % 8]);
}

static long microseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Two, because on arm64 the tracer has to work out which one an interrupted call was for. */
static void open_pollers(void)
{
	channel[0] = epoll_create1(0);
	channel[1] = epoll_create1(0);
}

/* SIGWINCH is ignored, so it must not end a wait either. */
static void *event_loop(void *number)
{

	struct epoll_event event;
	static _Atomic pid_t waiter;

	if (!number)
		waiter = gettid();
	while (RUNNING) {
		contend(number, number ? 100000 : 1000);
		if (number) {
			tgkill(getpid(), waiter, SIGWINCH);
			continue;
		}

		long start = microseconds();
		int events = epoll_wait(channel[1], &event, 1, 1);

		assert(events == 0 && microseconds() - start >= 1000);
	}
	return NULL;
}

static void open_channel(void)
{
	if (pipe(channel))
		abort();
}

static void *long_writes(void *number)
{
	static char block[2][1 << 20];
	ssize_t done;

	while (!number && RUNNING) {
		done = write(channel[1], block[0], sizeof(block[0]));
		assert(done == sizeof(block[0]));
		contend(number, 50000); /* so that samples show that the thread is being stopped */
	}
	if (!number)
		close(channel[1]);
	while (number && read(channel[0], block[1], sizeof(block[1])) > 0)
		;
	return NULL;
}

static volatile sig_atomic_t handled;

static void note_signal(int signal)
{
	(void)signal;
	handled++;
}

static void handle_signals(void)
{
	signal(SIGUSR1, note_signal);
	signal(SIGTRAP, note_signal);
}

/* One thread blocks every signal, and the other counts those that it raises. */
static void *signals(void *number)
{
	sigset_t mask;

	sigfillset(&mask);
	pthread_sigmask(number ? SIG_BLOCK : SIG_UNBLOCK, &mask, NULL);
	for (int raised = 0; RUNNING;) {
		contend(number, 20000);
		pthread_sigmask(SIG_BLOCK, NULL, &mask);
		assert(sigismember(&mask, SIGTRAP) == !!number);
		if (!number)
			raise(raised++ % 2 ? SIGUSR1 : SIGTRAP);
		assert(number || handled == raised);
	}
	return NULL;
}

static void *children(void *number)
{
	int status;

	while (RUNNING) {
		contend(number, 100000);

		pid_t child = number ? -1 : fork();

		if (child == 0) {
			execl("/bin/sh", "sh", "-c", getenv("CHILD"), NULL);
			abort();
		}
		assert(number || (waitpid(child, &status, 0) == child && status == 0));
	}
	return NULL;
}

static void *idle_crowd(void *number)
{
	while (RUNNING)
		(long)number < 2 ? contend(number, 1000) : (void)usleep(200000);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "event-loop", event_loop, 2, open_pollers },
		{ "long-writes", long_writes, 2, open_channel },
		{ "signals", signals, 2, handle_signals },
		{ "children", children, 2, NULL },
		{ "idle-crowd", idle_crowd, 1000, NULL },
		{ 0 },
	};

	(void)argc;
	return play(scenes, argv);
}
