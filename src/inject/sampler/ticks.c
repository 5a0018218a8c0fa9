// SPDX-License-Identifier: GPL-2.0-or-later
/* The handler of the timers' signal, which takes the samples. */
#include "sampler.h"

#include <sched.h>
#include <sys/uio.h>

enum {
	CANCEL_SIGNAL = 32 /* glibc's other one */
};

/* glibc's own, for the signals that are not ours. */
static signal_handler *_Atomic other_handler;

/* Through the kernel, which stops at the end of the stack where memcpy() would crash. */
static void copy_stack(const ucontext_t *context, struct message *message)
{
	const struct iovec to = { message + 1, channel->stack_size };
	const struct iovec from = { (void *)stack_pointer_of(context), channel->stack_size };
	long copied = SYSCALL(process_vm_readv, message->tid, &to, 1, &from, 1, 0);

	message->stack_size = copied > 0 ? copied : 0;
}

static void take_sample(struct sampled_thread *thread, const ucontext_t *context)
{
	uint32_t ticks_per_sample = channel->ticks_per_sample;

	if (!ticks_per_sample)
		return;
	thread->ticks++;

	/* All threads skip the same ticks, since samples taken together show which threads meet. */
	uint64_t tick_number = (current_time() + channel->tick / 2) / channel->tick;
	bool is_due = tick_number % ticks_per_sample == 0 || thread->ticks > ticks_per_sample;

	/* The first tick always counts, or a brief thread would never be sampled. */
	if (!is_due && thread->was_sampled)
		return;

	struct message *message = message_begin(MESSAGE_SAMPLE, thread);

	if (message) {
		message->ticks = thread->ticks;
		message->cpu = sched_getcpu();
		copy_registers(context, message);
		if (channel->stack_size)
			copy_stack(context, message);
		message_send(message);
		thread->was_sampled = true;
	}
	thread->ticks = 0;
}

static void handle_tick(int number, siginfo_t *info, void *context)
{
	struct sampled_thread *thread = thread_of_signal(info);
	signal_handler *other = other_handler;

	if (!thread) {
		if (other)
			other(number, info, context);
	} else if (channel->closed) {
		thread_stop_timer(thread);
		rescue_stand_down();
	} else if (process_begin_work()) {
		take_sample(thread, context);
		probes_at_tick(thread->tid);
		process_end_work();
	}
}

/*
 * The signals that the program handles are blocked during ours, since a garbage collector's handler
 * expects the thread's own stack. The others must not be: the kernel discards an ignored signal
 * only if it is not blocked, and would otherwise wake another thread with it.
 */
void ticks_init(uint64_t handled)
{
	struct kernel_action action = get_action(TICK_SIGNAL);

	if (action.handler != handle_tick && has_handler(&action))
		other_handler = action.handler;
	set_handler(TICK_SIGNAL, handle_tick, handled | signal_bit(CANCEL_SIGNAL));
}

void ticks_keep_handler(void)
{
	uint64_t handled = 0;

	if (get_action(TICK_SIGNAL).handler == handle_tick)
		return;
	for (int number = 1; number < NSIG; number++) {
		struct kernel_action action = get_action(number);

		if (has_handler(&action))
			handled |= signal_bit(number);
	}
	ticks_init(handled);
}

void ticks_note_action(int number)
{
	struct kernel_action ours = get_action(TICK_SIGNAL);
	struct kernel_action theirs = get_action(number);

	if (ours.handler != handle_tick)
		return;
	if (has_handler(&theirs))
		ours.mask |= signal_bit(number);
	else
		ours.mask &= ~signal_bit(number);
	set_action(TICK_SIGNAL, &ours);
}
