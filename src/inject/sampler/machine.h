// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The library's view of the machine: system calls, and the registers in a signal's context. It
 * goes around the C library, whose functions set errno and are intercepted by sanitizers.
 */
#pragma once

#include "channel.h"

#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* Returns the result, or minus an errno value. */
long raw_syscall(long number, long a, long b, long c, long d, long e, long f);

static inline bool is_error(long result)
{
	const long max_errno = 4095;

	return result < 0 && result >= -max_errno;
}

#define SYSCALL(...) SYSCALL_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSCALL_OF_SIX(name, a, b, c, d, e, f, ...)                                                \
	raw_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

typedef void signal_handler(int number, siginfo_t *info, void *context);

/* As rt_sigaction(2) takes it. */
struct kernel_action {
	union {
		signal_handler *handler;
		void (*disposition)(int);
	};
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask; /* signal_bit() of each */
};

static inline uint64_t signal_bit(int number)
{
	return 1ULL << (number - 1);
}

static inline bool has_handler(const struct kernel_action *action)
{
	return action->disposition != SIG_DFL && action->disposition != SIG_IGN;
}

struct kernel_action get_action(int number);
void set_action(int number, const struct kernel_action *action);
/* The handler will run on the thread's alternate stack, with `mask` blocked. */
void set_handler(int number, signal_handler *handler, uint64_t mask);

void copy_registers(const ucontext_t *context, struct message *message);
uint64_t stack_pointer_of(const ucontext_t *context);

/* The address of an instruction that raises SIGTRAP. See struct safety_net. */
uint64_t landing_address(void);
bool has_landed(const ucontext_t *context);
/* Sends a thread that has landed back to its system call, or past it if that did run. */
void leave_landing(ucontext_t *context, const struct safety_net *net, long pid);
/* Turns off the debug registers of a thread that the caller traces and has stopped. */
bool clear_debug_registers(long tid);
