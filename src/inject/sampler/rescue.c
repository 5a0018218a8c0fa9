// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Saves a thread whose tracer was killed in the middle of a probe. Its debug registers stay on, and
 * the next hit raises SIGTRAP. So during probes we handle that signal, and turn the registers off.
 */
#include "sampler.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
	RESCUER_STACK_SIZE = 64 << 10,
	ATTACH_ATTEMPTS = 1000,
	LOCK_ATTEMPTS = 1000
};

/* glibc's clone(), under the name that sanitizers do not intercept. */
int __clone(int (*routine)(void *), void *stack, int flags, void *argument, ...);

static struct kernel_action programs_action;
static _Atomic bool handling, changing_action;
/* The program replaced our handler, and may call it in turn. To wrap theirs would make a loop. */
static bool displaced;

/* Only a tracer may write debug registers, so this runs in a process of its own. */
static int run_rescuer(void *argument)
{
	const struct timespec pause = { .tv_nsec = 100 * 1000 };
	long tid = (long)argument;
	int attempts = 0;

	/* Under Yama, the thread has yet to give us its permission. */
	while (SYSCALL(ptrace, PTRACE_SEIZE, tid, 0, 0)) {
		if (++attempts == ATTACH_ATTEMPTS)
			return 1;
		SYSCALL(nanosleep, &pause, 0);
	}
	SYSCALL(ptrace, PTRACE_INTERRUPT, tid, 0, 0);

	int status = 0;

	SYSCALL(wait4, tid, &status, __WALL, 0);

	bool cleared = clear_debug_registers(tid);
	bool stopped_by_signal = status >> 16 == 0;

	SYSCALL(ptrace, PTRACE_DETACH, tid, 0, stopped_by_signal ? WSTOPSIG(status) : 0);
	return !cleared;
}

/* If this fails, the next trap or tick tries again. */
void rescue_thread(uint32_t tid)
{
	struct seat *seat = seat_of(tid);
	long stack = SYSCALL(mmap, 0, RESCUER_STACK_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int status = 1;

	if (stack < 0)
		return;

	/* With no signal at its exit, the program's own wait() does not see it. */
	int rescuer = __clone(run_rescuer, (char *)stack + RESCUER_STACK_SIZE,
			      CLONE_VM | CLONE_FILES | CLONE_UNTRACED, (void *)(long)tid);

	if (rescuer > 0) {
		SYSCALL(prctl, PR_SET_PTRACER, rescuer);
		SYSCALL(wait4, rescuer, &status, __WCLONE, 0);
	}
	SYSCALL(munmap, stack, RESCUER_STACK_SIZE);
	if (seat && status == 0)
		seat->net.armed = false;
}

static void handle_trap(int number, siginfo_t *info, void *context);

static void restore_programs_action(void)
{
	if (get_action(SIGTRAP).handler == handle_trap)
		set_action(SIGTRAP, &programs_action);
	else
		displaced = true;
	handling = false;
}

/* The kernel delivers it anew once we return, just as the program asked. */
static void pass_to_program(int number, siginfo_t *info, void *context)
{
	if (get_action(SIGTRAP).handler == handle_trap) {
		set_action(SIGTRAP, &programs_action);
		handling = false;
	} else if (handling || displaced) {
		/* We were called by a handler that the program installed on top of ours. */
		if (has_handler(&programs_action))
			programs_action.handler(number, info, context);
		return;
	}
	SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid), SYSCALL(gettid), number, info);
}

static void handle_trap(int number, siginfo_t *info, void *context)
{
	uint32_t tid = SYSCALL(gettid);
	struct seat *seat = seat_of(tid);

	if (seat && has_landed(context))
		leave_landing(context, &seat->net, SYSCALL(getpid));
	else if (!seat || info->si_code != HARDWARE_TRAP_CODE)
		pass_to_program(number, info, context);
	if (seat && seat->net.armed)
		rescue_thread(tid);
}

/* The threads of a probe all come here at the same tick. */
static bool lock_action(void)
{
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		if (!atomic_exchange(&changing_action, true))
			return true;
		SYSCALL(getpid);
	}
	return false;
}

bool rescue_prepare(void)
{
	if (!lock_action())
		return false;

	struct kernel_action action = get_action(SIGTRAP);

	if (handling && action.handler != handle_trap)
		displaced = true;
	/* A handler would lose the program its right to have a child ignore the signal too. */
	if (!handling && !displaced && action.disposition != SIG_IGN) {
		if (action.handler != handle_trap)
			programs_action = action;
		set_handler(SIGTRAP, handle_trap, UINT64_MAX);
		handling = true;
	}

	bool prepared = handling && !displaced;

	changing_action = false;
	return prepared;
}

void rescue_stand_down(void)
{
	if (!handling || atomic_exchange(&changing_action, true))
		return;
	if (handling && !channel->probing)
		restore_programs_action();
	changing_action = false;
}
