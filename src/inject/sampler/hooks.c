// SPDX-License-Identifier: GPL-2.0-or-later
/* The C library's functions that the sampling library stands in front of. */
#include "inject/preloaded.h"
#include "sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
	CALL_ARGUMENTS = 6
};

static struct {
	typeof(&pthread_create) pthread_create;
	typeof(&thrd_create) thrd_create;
	typeof(&sigaction) sigaction;
	typeof(&signal) signal;
	typeof(&prctl) prctl;
} next;

/* Early, since a signal handler may call these. But other libraries can start before us. */
static __attribute__((constructor)) void find_next(void)
{
	if (next.prctl)
		return;
	next.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
	next.thrd_create = dlsym(RTLD_NEXT, "thrd_create");
	next.sigaction = dlsym(RTLD_NEXT, "sigaction");
	next.signal = dlsym(RTLD_NEXT, "signal");
	next.prctl = dlsym(RTLD_NEXT, "prctl");
}

static struct sampled_thread *prepare_thread(void *argument)
{
	find_next();
	process_start();

	struct sampled_thread *thread = process_is_sampled() ? thread_reserve() : nullptr;

	if (thread)
		thread->argument = argument;
	return thread;
}

/* Both end in a jump to the routine, and so leave no frame in the program's backtraces. */
static void *run_posix_thread(void *entry)
{
	struct sampled_thread *thread = entry;

	thread_begin(thread);
	return thread->posix_routine(thread->argument);
}

static int run_c11_thread(void *entry)
{
	struct sampled_thread *thread = entry;

	thread_begin(thread);
	return thread->c11_routine(thread->argument);
}

EXPORTED int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
			    void *(*start_routine)(void *), void *arg)
{
	struct sampled_thread *thread = prepare_thread(arg);

	if (!thread)
		return next.pthread_create(newthread, attr, start_routine, arg);
	thread->posix_routine = start_routine;

	int failure = next.pthread_create(newthread, attr, run_posix_thread, thread);

	if (failure)
		thread_release(thread);
	return failure;
}

EXPORTED int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
	struct sampled_thread *thread = prepare_thread(arg);

	if (!thread)
		return next.thrd_create(thr, func, arg);
	thread->c11_routine = func;

	int result = next.thrd_create(thr, run_c11_thread, thread);

	if (result != thrd_success)
		thread_release(thread);
	return result;
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	find_next();

	int result = next.sigaction(sig, act, oact);

	if (result == 0 && act && process_is_sampled())
		ticks_note_action(sig);
	return result;
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
	find_next();

	sighandler_t old = next.signal(sig, handler);

	if (old != SIG_ERR && process_is_sampled())
		ticks_note_action(sig);
	return old;
}

/* A filter of the program's own may answer any call of ours by killing it. */
static void before_call(long number, const long *arguments)
{
	bool by_prctl = number == SYS_prctl && (int)arguments[0] == PR_SET_SECCOMP;
	bool by_seccomp = number == SYS_seccomp &&
			  ((int)arguments[0] == SECCOMP_SET_MODE_STRICT ||
			   ((int)arguments[0] == SECCOMP_SET_MODE_FILTER && arguments[2]));

	if (by_prctl || by_seccomp)
		process_stop(REASON_SECCOMP);
	if (number == SYS_rt_sigaction && (int)arguments[0] == TICK_SIGNAL && arguments[1])
		process_stop(REASON_SIGNAL_TAKEN);
}

/* Like the C library, these take the most arguments that any call has. */
EXPORTED int prctl(int option, ...)
{
	long arguments[CALL_ARGUMENTS] = { option };
	va_list list;

	va_start(list, option);
	for (int i = 1; i < CALL_ARGUMENTS - 1; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	find_next();
	before_call(SYS_prctl, arguments);
	return next.prctl(option, arguments[1], arguments[2], arguments[3], arguments[4]);
}

EXPORTED long syscall(long sysno, ...)
{
	long arguments[CALL_ARGUMENTS];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		arguments[i] = va_arg(list, long);
	va_end(list);
	before_call(sysno, arguments);

	long result = raw_syscall(sysno, arguments[0], arguments[1], arguments[2], arguments[3],
				  arguments[4], arguments[5]);

	if (is_error(result)) {
		errno = (int)-result;
		return -1;
	}
	return result;
}
