// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each thread a timer, and a stack for the timer's signal in case its own is nearly full. */
#include "sampler.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
	MAX_THREADS = 1 << 14,
	/* The program's own handlers may come to run on it too. Unused pages cost nothing. */
	SIGNAL_STACK_SIZE = 256 << 10
};

static struct sampled_thread threads[MAX_THREADS];
static _Atomic size_t entries_used;
static pthread_key_t own_entry;

struct sampled_thread *thread_reserve(void)
{
	for (size_t i = 0; i < MAX_THREADS; i++) {
		if (threads[i].in_use || atomic_exchange(&threads[i].in_use, true))
			continue;

		size_t used = entries_used;

		while (used <= i && !atomic_compare_exchange_weak(&entries_used, &used, i + 1))
			;
		return &threads[i];
	}
	return nullptr;
}

void thread_release(struct sampled_thread *thread)
{
	thread->in_use = false;
}

struct sampled_thread *thread_of_signal(const siginfo_t *info)
{
	uintptr_t offset = (uintptr_t)info->si_value.sival_ptr - (uintptr_t)threads;

	return info->si_code == SI_TIMER && offset < sizeof(threads) ? info->si_value.sival_ptr
								     : nullptr;
}

static stack_t current_signal_stack(void)
{
	stack_t stack = {};

	SYSCALL(sigaltstack, 0, &stack);
	return stack;
}

static bool provide_signal_stack(struct sampled_thread *thread)
{
	if (!(current_signal_stack().ss_flags & SS_DISABLE))
		return true;
	if (!thread->signal_stack) {
		long memory = SYSCALL(mmap, 0, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		if (memory < 0)
			return false;
		SYSCALL(madvise, memory, SIGNAL_STACK_SIZE, MADV_NOHUGEPAGE);
		thread->signal_stack = (void *)memory;
	}

	const stack_t stack = { .ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_SIZE };

	return SYSCALL(sigaltstack, &stack, 0) == 0;
}

static bool start_timer(struct sampled_thread *thread)
{
	/* Any advance of the clock is a whole tick, so this asks for a signal at each. */
	const struct itimerspec every_tick = { { 0, 1000 }, { 0, 1000 } };
	struct sigevent event = { .sigev_value.sival_ptr = thread,
				  .sigev_signo = TICK_SIGNAL,
				  .sigev_notify = SIGEV_THREAD_ID };

	event._sigev_un._tid = (pid_t)thread->tid;
	if (SYSCALL(timer_create, user_time_clock(thread->tid, true), &event, &thread->timer))
		return false;
	thread->has_timer = true;
	return SYSCALL(timer_settime, thread->timer, 0, &every_tick, 0) == 0;
}

void thread_begin(struct sampled_thread *thread)
{
	if (!thread || !process_begin_work())
		return;
	thread->tid = SYSCALL(gettid);
	thread->start_time = current_time();
	thread->ticks = 0;
	thread->was_sampled = false;
	pthread_setspecific(own_entry, thread);
	ticks_keep_handler();

	bool started = provide_signal_stack(thread) && start_timer(thread);

	process_end_work();
	if (!started)
		process_stop(REASON_NO_TIMER);
}

void thread_stop_timer(struct sampled_thread *thread)
{
	if (atomic_exchange(&thread->has_timer, false))
		SYSCALL(timer_delete, thread->timer);
}

void threads_stop_timers(void)
{
	for (size_t i = 0; i < entries_used; i++)
		thread_stop_timer(&threads[i]);
}

/* memc2c knows only the threads that it has had a sample of. */
static void announce_exit(struct sampled_thread *thread)
{
	thread_stop_timer(thread);
	if (!thread->was_sampled)
		return;

	struct message *message = message_begin(MESSAGE_THREAD_EXIT, thread);

	if (message)
		message_send(message);
}

void thread_announce_exit(void)
{
	struct sampled_thread *thread =
		process_is_sampled() ? pthread_getspecific(own_entry) : nullptr;

	/* A child that was made without fork() has its parent's entries, but none of the timers. */
	if (thread && thread->tid == SYSCALL(gettid))
		announce_exit(thread);
}

static void end_thread(void *entry)
{
	struct sampled_thread *thread = entry;

	if (!process_begin_work())
		return;
	announce_exit(thread);
	if (current_signal_stack().ss_sp != thread->signal_stack ||
	    SYSCALL(sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, 0) == 0)
		thread_release(thread);
	process_end_work();
}

bool threads_init(void)
{
	return pthread_key_create(&own_entry, end_thread) == 0;
}

void threads_restart_after_fork(void)
{
	struct sampled_thread *own = pthread_getspecific(own_entry);

	for (size_t i = 0; i < entries_used; i++) {
		threads[i].has_timer = false;
		threads[i].in_use = &threads[i] == own;
	}
	thread_begin(own ? own : thread_reserve());
}
