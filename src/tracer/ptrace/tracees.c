// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/tracees.h"

#include "tracer/ptrace/syscall_restart.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum {
	SYSCALL_STOP = SIGTRAP | 0x80,
	MAX_CALLS_WHILE_ARMED = 8,
	MAX_PENDING_SIGNALS = 32,
	MAX_REGISTER_WORDS = 64
};

#define TRAP_BIT (1ULL << (SIGTRAP - 1))

static int attach(struct holds *holds, struct hold hold)
{
	if (hashmap_find(&holds->threads, hold.key))
		return EBUSY;
	if (ptrace(PTRACE_SEIZE, hold.key, NULL, PTRACE_O_TRACESYSGOOD))
		return errno;
	if (hold.state != HOLD_UNPARKING)
		ptrace(PTRACE_INTERRUPT, hold.key, NULL, NULL);
	*hashmap_get(&holds->threads, hold.key) = hold;
	return 0;
}

int hold_for_sample(struct holds *holds, u32 pid, u32 tid, u16 cpu, u64 period)
{
	struct hold *held = hashmap_find(&holds->threads, tid);

	/* A probe can last several periods, and must not leave a gap in the samples. */
	if (held && held->state == HOLD_ARMED) {
		held->period = period;
		return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) ? errno : 0;
	}
	return attach(holds, (struct hold){ .key = tid,
					    .pid = pid,
					    .state = HOLD_SAMPLING,
					    .cpu = cpu,
					    .period = period });
}

static struct hold hold_with_traps(const struct trap *traps, size_t first, size_t end, u16 cpu)
{
	struct hold hold = {
		.key = traps[first].tid, .pid = traps[first].pid, .state = HOLD_ARMING, .cpu = cpu
	};

	for (size_t i = first; i < MIN(end, first + TRAPS_PER_THREAD); i++)
		hold.slots[i - first] = (struct trap_slot){ traps[i].address, (int)i,
							    traps[i].origin, traps[i].hit_limit };
	return hold;
}

int hold_for_probe(struct holds *holds, const struct trap *traps, size_t first, size_t end, u16 cpu)
{
	return attach(holds, hold_with_traps(traps, first, end, cpu));
}

int hold_parked(struct holds *holds, const struct trap *traps, size_t first, size_t end,
		struct seat *seat)
{
	struct hold hold = hold_with_traps(traps, first, end, seat->cpu);

	hold.state = HOLD_UNPARKING;
	hold.net = &seat->net;
	return attach(holds, hold);
}

/* Returns the address of the instruction at which the thread stopped. */
static u64 report_stop(struct holds *holds, const struct hold *hold, int trap, size_t stack_size)
{
	const struct arch *arch = holds->arch;
	u64 words[MAX_REGISTER_WORDS];
	u8 stack[FULL_STACK];
	struct iovec state = { words, sizeof(words) };
	struct notice notice = {
		.type = NOTICE_STOP,
		.probe = holds->probe,
		.stop = { .time = now(),
			  .period = trap < 0 ? hold->period : 0,
			  .pid = hold->pid,
			  .tid = hold->key,
			  .cpu = hold->cpu,
			  .trap = trap,
			  .stack = stack },
	};
	struct registers *registers = &notice.stop.registers;

	/* A 32-bit program has fewer. */
	if (ptrace(PTRACE_GETREGSET, hold->key, NT_PRSTATUS, &state) ||
	    state.iov_len < arch->ptrace_register_count * sizeof(u64))
		return 0;
	arch_registers_from_ptrace(arch, words, registers);
	if (stack_size)
		notice.stop.stack_size = process_read(
			hold->key, registers->value[arch->stack_pointer], stack, stack_size);
	outbox_put(holds->outbox, &notice);
	return registers->ip;
}

static bool is_our_trap(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == TRAP_HWBKPT;
}

static bool has_trap_pending(const struct hold *hold)
{
	siginfo_t pending[MAX_PENDING_SIGNALS];
	struct __ptrace_peeksiginfo_args range = { .nr = MAX_PENDING_SIGNALS };

	for (long i = ptrace(PTRACE_PEEKSIGINFO, hold->key, &range, pending); i-- > 0;)
		if (is_our_trap(&pending[i]))
			return true;
	return false;
}

static void resume(struct hold *hold, enum __ptrace_request how, enum hold_state state, long signal)
{
	hold->state = state;
	ptrace(how, hold->key, NULL, signal);
}

static void clear_traps(const struct holds *holds, const struct hold *hold)
{
	static const struct trap_slot none[TRAPS_PER_THREAD];

	holds->host->set_traps((pid_t)hold->key, none);
}

/* Debug registers and a pending trap would outlive us, and the trap would kill the program. */
static void let_go(struct holds *holds, struct hold *hold, long signal)
{
	if (hold->traps_set) {
		clear_traps(holds, hold);
		if (has_trap_pending(hold)) {
			resume(hold, PTRACE_CONT, HOLD_LEAVING, signal);
			return;
		}
	}
	if (hold->mask_changed)
		ptrace(PTRACE_SETSIGMASK, hold->key, sizeof(hold->signal_mask), &hold->signal_mask);
	if (hold->net)
		hold->net->armed = false;
	/* If this fails the thread has been killed, and wait() will say so. */
	ptrace(PTRACE_DETACH, hold->key, NULL, signal);
	hashmap_remove(&holds->threads, hold);
}

/* True if the thread has been set going, to finish a transfer. */
static bool repair_call(struct holds *holds, struct hold *hold, const struct system_call *call)
{
	struct system_call rest;

	restart_interrupted_call(holds->host, (pid_t)hold->pid, (pid_t)hold->key, call, 0);
	if (holds->closing || hold->traps_set ||
	    !find_rest_of_transfer((pid_t)hold->pid, (pid_t)hold->key, call, &rest))
		return false;
	hold->call = *call;
	hold->calls = 0;
	holds->host->repeat_call((pid_t)hold->key, &rest);
	resume(hold, PTRACE_SYSCALL, HOLD_COMPLETING, 0);
	return true;
}

/* The stops are the repeated call's entry and its exit, unless a signal comes first. */
static void continue_transfer(struct holds *holds, struct hold *hold, bool at_call, long signal)
{
	struct system_call call = hold->call, rest;

	if (at_call && !hold->calls++) {
		resume(hold, PTRACE_SYSCALL, HOLD_COMPLETING, 0);
		return;
	}
	if (at_call && holds->host->read_call((pid_t)hold->pid, (pid_t)hold->key, &rest) &&
	    rest.result > 0)
		call.result += rest.result;
	holds->host->finish_call((pid_t)hold->key, &call, hold->calls);
	let_go(holds, hold, signal);
}

static void arm(struct holds *holds, struct hold *hold)
{
	struct __ptrace_syscall_info info;
	u64 unblocked;

	/* Before Linux 5.3 we could not tell when to let go of a thread that makes a call. */
	if (ptrace(PTRACE_GET_SYSCALL_INFO, hold->key, sizeof(info), &info) < 0) {
		let_go(holds, hold, 0);
		return;
	}
	/* For a trap that is blocked, the kernel would unblock it for good and drop its handler. */
	if (ptrace(PTRACE_GETSIGMASK, hold->key, sizeof(hold->signal_mask), &hold->signal_mask) ==
		    0 &&
	    (hold->signal_mask & TRAP_BIT)) {
		unblocked = hold->signal_mask & ~TRAP_BIT;
		hold->mask_changed =
			ptrace(PTRACE_SETSIGMASK, hold->key, sizeof(unblocked), &unblocked) == 0;
	}
	hold->traps_set = true;
	if (hold->net)
		hold->net->armed = true;
	if (holds->host->set_traps((pid_t)hold->key, hold->slots))
		hold->state = HOLD_READY;
	else
		let_go(holds, hold, 0);
}

static void take_interrupt(struct holds *holds, struct hold *hold)
{
	struct system_call call;
	/* A thread that was parked is interrupted only while armed, and so in no fragile call. */
	bool in_call =
		!hold->net && holds->host->read_call((pid_t)hold->pid, (pid_t)hold->key, &call);

	if (hold->period && !in_call)
		report_stop(holds, hold, -1, holds->sample_stack_size);
	hold->period = 0;
	if (in_call && repair_call(holds, hold, &call))
		return;
	if (hold->state == HOLD_ARMING &&
	    (!in_call || call.result >= 0 || call_is_harmless(call.number)))
		arm(holds, hold);
	else if (hold->state == HOLD_ARMED || hold->state == HOLD_STEPPING)
		resume(hold, PTRACE_SYSCALL, hold->state, 0);
	else
		let_go(holds, hold, 0);
}

static void run_armed(struct holds *holds, struct hold *hold, bool slots_changed)
{
	bool any_left = false;

	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		any_left |= hold->slots[i].hits_left;
	if (any_left && (!slots_changed || holds->host->set_traps((pid_t)hold->key, hold->slots)))
		resume(hold, PTRACE_SYSCALL, HOLD_ARMED, 0);
	else
		let_go(holds, hold, 0);
}

/*
 * Lets the thread make the access that trapped, and stop at the next instruction. The processor's
 * single-step mode would do the same, but nothing could end it if we were killed meanwhile.
 */
static void step_over(struct holds *holds, struct hold *hold, u64 ip)
{
	const struct trap_slot next[TRAPS_PER_THREAD] = { {
		.address = ip + holds->arch->instruction_alignment,
		.origin = ORIGIN_BREAKPOINT,
		.hits_left = 1,
	} };

	if (holds->host->set_traps((pid_t)hold->key, next))
		resume(hold, PTRACE_SYSCALL, HOLD_STEPPING, 0);
	else
		let_go(holds, hold, 0);
}

/* Hits are limited, which also ends an exclusive-access loop that every trap sends round again. */
static void take_trap(struct holds *holds, struct hold *hold, const siginfo_t *info)
{
	int hit = hold->state == HOLD_ARMED
			  ? holds->host->slot_hit((pid_t)hold->key, info, hold->slots)
			  : -1;

	if (hold->state == HOLD_STEPPING) {
		run_armed(holds, hold, true);
		return;
	}
	if (hit < 0) {
		let_go(holds, hold, 0);
		return;
	}
	u64 ip = report_stop(holds, hold, hold->slots[hit].trap, SHORT_STACK);

	hold->slots[hit].hits_left--;
	if (holds->arch->traps_before_access)
		step_over(holds, hold, ip);
	else
		run_armed(holds, hold, !hold->slots[hit].hits_left);
}

static void postpone_call(struct holds *holds, struct hold *hold,
			  const struct __ptrace_syscall_info *info)
{
	hold->call.number = (long)info->entry.nr;
	hold->call_ip = info->instruction_pointer;
	memcpy(hold->call.arguments, info->entry.args, sizeof(hold->call.arguments));
	if (hold->net) {
		hold->net->ip = hold->call_ip;
		hold->net->number = hold->call.number;
		hold->net->first_argument = hold->call.arguments[0];
		holds->host->set_ip((pid_t)hold->key, hold->net->landing);
	}
	holds->host->replace_call((pid_t)hold->key, SYS_getpid);
	resume(hold, PTRACE_SYSCALL, HOLD_POSTPONING, 0);
}

/*
 * Letting go before any call but the harmless ones means that none of them ever meets the tracer.
 * Detaching at a call's entry would interrupt it, so the thread calls getpid() first.
 */
static void take_call(struct holds *holds, struct hold *hold)
{
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, hold->key, sizeof(info), &info);

	bool entering = info.op == PTRACE_SYSCALL_INFO_ENTRY;

	if (hold->state == HOLD_ARMED && (!entering || (call_is_harmless((long)info.entry.nr) &&
							hold->calls++ < MAX_CALLS_WHILE_ARMED))) {
		resume(hold, PTRACE_SYSCALL, HOLD_ARMED, 0);
	} else if (entering) {
		postpone_call(holds, hold, &info);
	} else {
		if (hold->state == HOLD_POSTPONING)
			holds->host->redo_call((pid_t)hold->key, &hold->call, hold->call_ip);
		let_go(holds, hold, 0);
	}
}

/* The signal with which a parked thread stops itself, or a tick that we sample in its place. */
static void take_library_signal(struct holds *holds, struct hold *hold, const siginfo_t *info)
{
	if (info->si_code == SI_TIMER) {
		hold->period = holds->tick;
		report_stop(holds, hold, -1, holds->sample_stack_size);
		hold->period = 0;
	}
	if (hold->state == HOLD_UNPARKING && info->si_code == SI_QUEUE)
		arm(holds, hold);
	else if (hold->state == HOLD_ARMED || hold->state == HOLD_STEPPING)
		resume(hold, PTRACE_SYSCALL, hold->state, 0);
	else
		let_go(holds, hold, 0);
}

static void take_signal(struct holds *holds, struct hold *hold, int signal)
{
	struct system_call call;
	siginfo_t info = { 0 };

	ptrace(PTRACE_GETSIGINFO, hold->key, NULL, &info);
	if (hold->traps_set && is_our_trap(&info)) {
		take_trap(holds, hold, &info);
		return;
	}
	if (hold->net && signal == TICK_SIGNAL && info.si_code != SI_TKILL) {
		take_library_signal(holds, hold, &info);
		return;
	}
	/* A traced thread is woken even by a signal that it ignores. */
	if (!hold->net && holds->host->read_call((pid_t)hold->pid, (pid_t)hold->key, &call))
		restart_interrupted_call(holds->host, (pid_t)hold->pid, (pid_t)hold->key, &call,
					 signal);
	let_go(holds, hold, signal);
}

void holds_handle(struct holds *holds, pid_t tid, int status)
{
	struct hold *hold = hashmap_find(&holds->threads, tid);
	int signal = WSTOPSIG(status);
	bool by_event = status >> 16, at_call = signal == SYSCALL_STOP;

	if (!WIFSTOPPED(status)) {
		if (hold)
			hashmap_remove(&holds->threads, hold);
	} else if (!hold) { /* a thread that calls exec takes over its leader's id */
		ptrace(PTRACE_DETACH, tid, NULL, by_event || at_call ? 0L : signal);
	} else if (hold->state == HOLD_COMPLETING) {
		continue_transfer(holds, hold, at_call, by_event || at_call ? 0 : signal);
	} else if (at_call) {
		take_call(holds, hold);
	} else if (!by_event) {
		take_signal(holds, hold, signal);
	} else if (signal == SIGTRAP) {
		take_interrupt(holds, hold);
	} else { /* job control: once we have let go, the kernel stops the thread again */
		let_go(holds, hold, 0);
	}
}

size_t holds_count(const struct holds *holds, enum hold_state state)
{
	size_t count = 0;

	vec_each (hold, &holds->threads)
		count += hold->state == state;
	return count;
}

void holds_start_probe(struct holds *holds)
{
	vec_each (hold, &holds->threads) {
		if (hold->state != HOLD_READY)
			continue;
		outbox_put(holds->outbox,
			   &(struct notice){ .type = NOTICE_ARMED,
					     .probe = holds->probe,
					     .stop = { .time = now(), .tid = hold->key } });
		resume(hold, PTRACE_SYSCALL, HOLD_ARMED, 0);
	}
}

void holds_end_probe(struct holds *holds)
{
	for (size_t i = holds->threads.count; i--;) {
		struct hold *hold = &holds->threads.items[i];

		if (hold->state == HOLD_ARMED || hold->state == HOLD_STEPPING)
			ptrace(PTRACE_INTERRUPT, hold->key, NULL, NULL);
		if (hold->state == HOLD_READY)
			let_go(holds, hold, 0);
		else if (hold->state == HOLD_ARMING || hold->state == HOLD_UNPARKING ||
			 hold->state == HOLD_ARMED || hold->state == HOLD_STEPPING)
			hold->state = HOLD_LEAVING;
	}
}

void holds_close(struct holds *holds)
{
	holds->closing =
		true; /* a transfer is seen through to its end, since nobody waits for us */
	holds_end_probe(holds);
}

bool holds_need_us(const struct holds *holds)
{
	struct thread_stat stat;

	/* A main thread that has exited is not reported until the others have too. */
	vec_each (hold, &holds->threads)
		if (read_thread_stat(hold->pid, hold->key, &stat) && stat.state != 'Z')
			return true;
	return false;
}

void ask_for_low_latency(void)
{
	struct {
		u32 size, policy;
		u64 flags;
		i32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attributes;

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0 &&
	    attributes.policy == SCHED_OTHER) {
		attributes.runtime = 100 * MICROSECOND;
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	}
}
