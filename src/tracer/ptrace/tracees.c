// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/tracees.h"

#include "tracer/ptrace/call_info.h"
#include "tracer/ptrace/readings.h"
#include "tracer/ptrace/syscall_restart.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
	SYSCALL_STOP = SIGTRAP | 0x80,
	MAX_CALLS_WHILE_ARMED = 8,
	MAX_PENDING_SIGNALS = 32
};

#define TRAP_BIT (1ULL << (SIGTRAP - 1))

static int attach(struct tracees *tracees, struct tracee tracee)
{
	if (hashmap_find(&tracees->threads, tracee.key))
		return EBUSY;
	if (ptrace(PTRACE_SEIZE, tracee.key, nullptr, PTRACE_O_TRACESYSGOOD))
		return errno;
	if (tracee.state != TRACEE_UNPARKING)
		ptrace(PTRACE_INTERRUPT, tracee.key, nullptr, nullptr);
	*hashmap_get(&tracees->threads, tracee.key) = tracee;
	return 0;
}

int tracees_attach_for_sample(struct tracees *tracees, u32 pid, u32 tid, u16 cpu, u64 period)
{
	struct tracee *held = hashmap_find(&tracees->threads, tid);

	/* A probe can last several periods, and must not leave a gap in the samples. */
	if (held && held->state == TRACEE_ARMED) {
		held->period = period;
		return ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) ? errno : 0;
	}
	return attach(tracees, (struct tracee){ .key = tid,
						.pid = pid,
						.state = TRACEE_SAMPLING,
						.cpu = cpu,
						.period = period });
}

static struct tracee attach_with_traps(const struct trap *traps, size_t first, size_t end, u16 cpu)
{
	struct tracee tracee = {
		.key = traps[first].tid, .pid = traps[first].pid, .state = TRACEE_ARMING, .cpu = cpu
	};

	for (size_t i = first; i < MIN(end, first + TRAPS_PER_THREAD); i++)
		tracee.slots[i - first] =
			(struct trap_slot){ traps[i].address, (int)i, traps[i].origin,
					    traps[i].hit_limit, traps[i].writes_only };
	return tracee;
}

int tracees_attach_for_probe(struct tracees *tracees, const struct trap *traps, size_t first,
			     size_t end, u16 cpu)
{
	return attach(tracees, attach_with_traps(traps, first, end, cpu));
}

int tracees_attach_parked(struct tracees *tracees, const struct trap *traps, size_t first,
			  size_t end, struct seat *seat)
{
	struct tracee tracee = attach_with_traps(traps, first, end, seat->cpu);

	tracee.state = TRACEE_UNPARKING;
	tracee.net = &seat->net;
	return attach(tracees, tracee);
}

static bool is_our_trap(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == HARDWARE_TRAP_CODE;
}

static bool has_trap_pending(const struct tracee *tracee)
{
	siginfo_t pending[MAX_PENDING_SIGNALS];
	/* Each C library has its own name for this structure. */
	struct {
		u64 offset;
		u32 flags, count;
	} range = { .count = MAX_PENDING_SIGNALS };

	for (long i = ptrace(PTRACE_PEEKSIGINFO, tracee->key, &range, pending); i-- > 0;)
		if (is_our_trap(&pending[i]))
			return true;
	return false;
}

static void resume(struct tracee *tracee, int how, enum tracee_state state, long signal)
{
	tracee->state = state;
	ptrace(how, tracee->key, nullptr, signal);
}

static void clear_traps(const struct tracees *tracees, const struct tracee *tracee)
{
	static const struct trap_slot none[TRAPS_PER_THREAD];

	tracees->host->set_traps((pid_t)tracee->key, none);
}

/* Debug registers and a pending trap would outlive us, and the trap would kill the program. */
static void let_go(struct tracees *tracees, struct tracee *tracee, long signal)
{
	if (tracee->traps_set) {
		clear_traps(tracees, tracee);
		if (has_trap_pending(tracee)) {
			resume(tracee, PTRACE_CONT, TRACEE_LEAVING, signal);
			return;
		}
	}
	if (tracee->mask_changed)
		ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(tracee->signal_mask),
		       &tracee->signal_mask);
	if (tracee->net)
		tracee->net->armed = false;
	if (tracee->traps_set)
		report_notice(tracees, tracee, NOTICE_DISARMED,
			      time_on_cpu(tracee) - tracee->time_on_cpu);
	/* If this fails the thread has been killed, and wait() will say so. */
	ptrace(PTRACE_DETACH, tracee->key, nullptr, signal);
	hashmap_remove(&tracees->threads, tracee);
}

/* True if the thread has been set going, to finish a transfer. */
static bool repair_call(struct tracees *tracees, struct tracee *tracee,
			const struct system_call *call)
{
	struct system_call rest;

	restart_interrupted_call(tracees->host, (pid_t)tracee->pid, (pid_t)tracee->key, call, 0);
	if (tracees->closing || tracee->traps_set ||
	    !find_rest_of_transfer((pid_t)tracee->pid, (pid_t)tracee->key, call, &rest))
		return false;
	tracee->call = *call;
	tracee->calls = 0;
	tracees->host->repeat_call((pid_t)tracee->key, &rest);
	resume(tracee, PTRACE_SYSCALL, TRACEE_COMPLETING, 0);
	return true;
}

/* The stops are the repeated call's entry and its exit, unless a signal comes first. */
static void continue_transfer(struct tracees *tracees, struct tracee *tracee, bool at_call,
			      long signal)
{
	struct system_call call = tracee->call, rest;

	if (at_call && !tracee->calls++) {
		resume(tracee, PTRACE_SYSCALL, TRACEE_COMPLETING, 0);
		return;
	}
	if (at_call && tracees->host->read_call((pid_t)tracee->pid, (pid_t)tracee->key, &rest) &&
	    rest.result > 0)
		call.result += rest.result;
	tracees->host->finish_call((pid_t)tracee->key, &call, tracee->calls);
	let_go(tracees, tracee, signal);
}

static void arm(struct tracees *tracees, struct tracee *tracee)
{
	struct call_info info;
	u64 unblocked;

	/* Before Linux 5.3 we could not tell when to let go of a thread that makes a call. */
	if (ptrace(GET_CALL_INFO, tracee->key, sizeof(info), &info) < 0) {
		let_go(tracees, tracee, 0);
		return;
	}
	/* For a trap that is blocked, the kernel would unblock it for good and drop its handler. */
	if (ptrace(PTRACE_GETSIGMASK, tracee->key, sizeof(tracee->signal_mask),
		   &tracee->signal_mask) == 0 &&
	    (tracee->signal_mask & TRAP_BIT)) {
		unblocked = tracee->signal_mask & ~TRAP_BIT;
		tracee->mask_changed =
			ptrace(PTRACE_SETSIGMASK, tracee->key, sizeof(unblocked), &unblocked) == 0;
	}
	tracee->time_on_cpu = tracee->time_at_stop = time_on_cpu(tracee);
	tracee->traps_set = true;
	if (tracee->net)
		tracee->net->armed = true;
	if (tracees->host->set_traps((pid_t)tracee->key, tracee->slots))
		tracee->state = TRACEE_READY;
	else
		let_go(tracees, tracee, 0);
}

static void take_interrupt(struct tracees *tracees, struct tracee *tracee)
{
	struct system_call call;
	/* A thread that was parked is interrupted only while armed, and so in no fragile call. */
	bool in_call = !tracee->net &&
		       tracees->host->read_call((pid_t)tracee->pid, (pid_t)tracee->key, &call);

	if (tracee->period && !in_call)
		report_stop(tracees, tracee, -1, tracee->period, tracees->sample_stack_size);
	tracee->period = 0;
	if (in_call && repair_call(tracees, tracee, &call))
		return;
	if (tracee->state == TRACEE_ARMING &&
	    (!in_call || call.result >= 0 || call_is_harmless(call.number)))
		arm(tracees, tracee);
	else if (tracee->state == TRACEE_ARMED || tracee->state == TRACEE_STEPPING)
		resume(tracee, PTRACE_SYSCALL, tracee->state, 0);
	else
		let_go(tracees, tracee, 0);
}

static void run_armed(struct tracees *tracees, struct tracee *tracee, bool slots_changed)
{
	bool any_left = false;

	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		any_left |= tracee->slots[i].hits_left;
	if (any_left &&
	    (!slots_changed || tracees->host->set_traps((pid_t)tracee->key, tracee->slots)))
		resume(tracee, PTRACE_SYSCALL, TRACEE_ARMED, 0);
	else
		let_go(tracees, tracee, 0);
}

/*
 * Lets the thread make the access that trapped, and stop at the next instruction. The processor's
 * single-step mode would do the same, but nothing could end it if we were killed meanwhile.
 */
static void step_over(struct tracees *tracees, struct tracee *tracee, u64 ip)
{
	const struct trap_slot next[TRAPS_PER_THREAD] = { {
		.address = ip + tracees->arch->instruction_alignment,
		.origin = ORIGIN_BREAKPOINT,
		.hits_left = 1,
	} };

	if (tracees->host->set_traps((pid_t)tracee->key, next))
		resume(tracee, PTRACE_SYSCALL, TRACEE_STEPPING, 0);
	else
		let_go(tracees, tracee, 0);
}

/* Hits are limited, which also ends an exclusive-access loop that every trap sends round again. */
static void take_trap(struct tracees *tracees, struct tracee *tracee, const siginfo_t *info)
{
	int hit = tracee->state == TRACEE_ARMED
			  ? tracees->host->slot_hit((pid_t)tracee->key, info, tracee->slots)
			  : -1;

	if (tracee->state == TRACEE_STEPPING) {
		run_armed(tracees, tracee, true);
		return;
	}
	if (hit < 0) {
		let_go(tracees, tracee, 0);
		return;
	}
	u64 ip = report_stop(tracees, tracee, tracee->slots[hit].trap, tracee->longest_run,
			     SHORT_STACK);

	tracee->longest_run = 0;
	tracee->slots[hit].hits_left--;
	if (tracees->arch->traps_before_access)
		step_over(tracees, tracee, ip);
	else
		run_armed(tracees, tracee, !tracee->slots[hit].hits_left);
}

static void postpone_call(struct tracees *tracees, struct tracee *tracee,
			  const struct call_info *info)
{
	tracee->call.number = (long)info->number;
	tracee->call_ip = info->ip;
	memcpy(tracee->call.arguments, info->arguments, sizeof(tracee->call.arguments));
	if (tracee->net) {
		tracee->net->ip = tracee->call_ip;
		tracee->net->number = tracee->call.number;
		tracee->net->first_argument = tracee->call.arguments[0];
		tracees->host->set_ip((pid_t)tracee->key, tracee->net->landing);
	}
	tracees->host->replace_call((pid_t)tracee->key, SYS_getpid);
	resume(tracee, PTRACE_SYSCALL, TRACEE_POSTPONING, 0);
}

/*
 * Letting go before any call but the harmless ones means that none of them ever meets the tracer.
 * Detaching at a call's entry would interrupt it, so the thread calls getpid() first.
 */
static void take_call(struct tracees *tracees, struct tracee *tracee)
{
	struct call_info info = {};

	ptrace(GET_CALL_INFO, tracee->key, sizeof(info), &info);

	bool entering = info.op == CALL_INFO_ENTRY;

	if (tracee->state == TRACEE_ARMED &&
	    (!entering ||
	     (call_is_harmless((long)info.number) && tracee->calls++ < MAX_CALLS_WHILE_ARMED))) {
		resume(tracee, PTRACE_SYSCALL, TRACEE_ARMED, 0);
	} else if (entering) {
		postpone_call(tracees, tracee, &info);
	} else {
		if (tracee->state == TRACEE_POSTPONING)
			tracees->host->redo_call((pid_t)tracee->key, &tracee->call,
						 tracee->call_ip);
		let_go(tracees, tracee, 0);
	}
}

/* The signal with which a parked thread stops itself, or a tick that we sample in its place. */
static void take_library_signal(struct tracees *tracees, struct tracee *tracee,
				const siginfo_t *info)
{
	if (info->si_code == SI_TIMER) {
		tracee->period = tracees->tick;
		report_stop(tracees, tracee, -1, tracee->period, tracees->sample_stack_size);
		tracee->period = 0;
	}
	if (tracee->state == TRACEE_UNPARKING && info->si_code == SI_QUEUE)
		arm(tracees, tracee);
	else if (tracee->state == TRACEE_ARMED || tracee->state == TRACEE_STEPPING)
		resume(tracee, PTRACE_SYSCALL, tracee->state, 0);
	else
		let_go(tracees, tracee, 0);
}

static void take_signal(struct tracees *tracees, struct tracee *tracee, int signal)
{
	struct system_call call;
	siginfo_t info = {};

	ptrace(PTRACE_GETSIGINFO, tracee->key, nullptr, &info);
	if (tracee->traps_set && is_our_trap(&info)) {
		take_trap(tracees, tracee, &info);
		return;
	}
	if (tracee->net && signal == TICK_SIGNAL && info.si_code != SI_TKILL) {
		take_library_signal(tracees, tracee, &info);
		return;
	}
	/* A traced thread is woken even by a signal that it ignores. */
	if (!tracee->net && tracees->host->read_call((pid_t)tracee->pid, (pid_t)tracee->key, &call))
		restart_interrupted_call(tracees->host, (pid_t)tracee->pid, (pid_t)tracee->key,
					 &call, signal);
	let_go(tracees, tracee, signal);
}

void tracees_handle(struct tracees *tracees, pid_t tid, int status)
{
	struct tracee *tracee = hashmap_find(&tracees->threads, tid);
	int signal = WSTOPSIG(status);
	bool by_event = status >> 16, at_call = signal == SYSCALL_STOP;

	if (tracee && tracee->traps_set)
		note_run(tracee);
	if (!WIFSTOPPED(status)) {
		if (tracee)
			hashmap_remove(&tracees->threads, tracee);
	} else if (!tracee) { /* a thread that calls exec takes over its leader's id */
		ptrace(PTRACE_DETACH, tid, nullptr, by_event || at_call ? 0L : signal);
	} else if (tracee->state == TRACEE_COMPLETING) {
		continue_transfer(tracees, tracee, at_call, by_event || at_call ? 0 : signal);
	} else if (at_call) {
		take_call(tracees, tracee);
	} else if (!by_event) {
		take_signal(tracees, tracee, signal);
	} else if (signal == SIGTRAP) {
		take_interrupt(tracees, tracee);
	} else { /* job control: once we have let go, the kernel stops the thread again */
		let_go(tracees, tracee, 0);
	}
}

size_t tracees_count(const struct tracees *tracees, enum tracee_state state)
{
	size_t count = 0;

	vec_each (tracee, &tracees->threads)
		count += tracee->state == state;
	return count;
}

static void start_ready(struct tracees *tracees, int cpu_to_skip)
{
	vec_each (tracee, &tracees->threads) {
		if (tracee->state != TRACEE_READY || tracee->cpu == cpu_to_skip)
			continue;
		report_notice(tracees, tracee, NOTICE_ARMED, 0);
		resume(tracee, PTRACE_SYSCALL, TRACEE_ARMED, 0);
	}
}

void tracees_start_probe(struct tracees *tracees)
{
	/* A thread from our own CPU would take another's idle one, and make that one queue. */
	start_ready(tracees, sched_getcpu());
	start_ready(tracees, -1);
}

void tracees_end_probe(struct tracees *tracees)
{
	for (size_t i = tracees->threads.count; i--;) {
		struct tracee *tracee = &tracees->threads.items[i];

		if (tracee->state == TRACEE_ARMED || tracee->state == TRACEE_STEPPING)
			ptrace(PTRACE_INTERRUPT, tracee->key, nullptr, nullptr);
		if (tracee->state == TRACEE_READY)
			let_go(tracees, tracee, 0);
		else if (tracee->state == TRACEE_ARMING || tracee->state == TRACEE_UNPARKING ||
			 tracee->state == TRACEE_ARMED || tracee->state == TRACEE_STEPPING)
			tracee->state = TRACEE_LEAVING;
	}
}

void tracees_close(struct tracees *tracees)
{
	tracees->closing =
		true; /* a transfer is seen through to its end, since nobody waits for us */
	tracees_end_probe(tracees);
}

bool tracees_need_tracer(const struct tracees *tracees)
{
	struct thread_stat stat;

	/* A main thread that has exited is not reported until the others have too. */
	vec_each (tracee, &tracees->threads)
		if (read_thread_stat(tracee->pid, tracee->key, &stat) && stat.state != 'Z')
			return true;
	return false;
}
