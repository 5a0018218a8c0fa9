// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/host.h"

#ifdef __x86_64__

#include <sys/ptrace.h>
#include <sys/user.h>

enum {
	STATUS_REGISTER = 6,
	CONTROL_REGISTER = 7,
	ANY_ACCESS_OF_8_BYTES = 0xb,
	WRITE_OF_8_BYTES = 0x9,
	USER_CODE_64 = 0x33,
	CALL_INSTRUCTION_SIZE = 2
};

/* The kernel's own code for "restart this call, unless a signal handler runs". */
enum {
	ERESTARTNOHAND = 514
};

static void *debug_register(int number)
{
	return (void *)(offsetof(struct user, u_debugreg) + number * sizeof(long));
}

static bool set_traps(pid_t tid, const struct trap_slot *slots)
{
	u64 control = 0;

	for (int i = 0; i < TRAPS_PER_THREAD; i++) {
		if (!slots[i].hits_left)
			continue;
		/* The kernel checks an address against the slot's last length, so that goes first.
		 */
		if (ptrace(PTRACE_POKEUSER, tid, debug_register(i),
			   slots[i].address & -(u64)WATCH_WORD))
			return false;

		u32 condition = slots[i].writes_only ? WRITE_OF_8_BYTES : ANY_ACCESS_OF_8_BYTES;

		control |= 1U << 2 * i;
		if (slots[i].origin == ORIGIN_WATCHPOINT)
			control |= condition << (16 + 4 * i);
	}
	if (ptrace(PTRACE_POKEUSER, tid, debug_register(CONTROL_REGISTER), control))
		return false;
	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		if (slots[i].hits_left && slots[i].address % WATCH_WORD &&
		    ptrace(PTRACE_POKEUSER, tid, debug_register(i), slots[i].address))
			return false;
	return true;
}

static int slot_hit(pid_t tid, [[maybe_unused]] const siginfo_t *info,
		    const struct trap_slot *slots)
{
	long status = ptrace(PTRACE_PEEKUSER, tid, debug_register(STATUS_REGISTER), nullptr);

	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		if ((status >> i & 1) && slots[i].hits_left)
			return i;
	return -1;
}

static bool read_call([[maybe_unused]] pid_t pid, pid_t tid, struct system_call *call)
{
	struct user_regs_struct state;

	if (ptrace(PTRACE_GETREGS, tid, nullptr, &state) || (i64)state.orig_rax < 0 ||
	    state.cs != USER_CODE_64)
		return false;
	*call = (struct system_call){ (long)state.orig_rax,
				      { state.rdi, state.rsi, state.rdx, state.r10, state.r8,
					state.r9 },
				      (i64)state.rax,
				      false };
	return true;
}

static void write_call(pid_t tid, const struct system_call *call, i64 result)
{
	struct user_regs_struct state;

	if (ptrace(PTRACE_GETREGS, tid, nullptr, &state))
		return;
	state.rdi = call->arguments[0];
	state.rsi = call->arguments[1];
	state.rdx = call->arguments[2];
	state.rax = result;
	ptrace(PTRACE_SETREGS, tid, nullptr, &state);
}

static void repeat_call(pid_t tid, const struct system_call *call)
{
	write_call(tid, call, -ERESTARTNOHAND);
}

static void finish_call(pid_t tid, const struct system_call *call, [[maybe_unused]] bool began)
{
	/* The kernel rewinds only as it repeats, so `began` does not matter. */
	write_call(tid, call, call->result);
}

static void replace_call(pid_t tid, long number)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.orig_rax), number);
}

static void redo_call(pid_t tid, const struct system_call *call, u64 return_address)
{
	struct user_regs_struct state;

	if (ptrace(PTRACE_GETREGS, tid, nullptr, &state))
		return;
	state.rax = call->number;
	state.orig_rax = -1;
	state.rip = return_address - CALL_INSTRUCTION_SIZE;
	ptrace(PTRACE_SETREGS, tid, nullptr, &state);
}

static void set_ip(pid_t tid, u64 ip)
{
	ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rip), ip);
}

const struct ptrace_host ptrace_host_x86_64 = {
	.set_traps = set_traps,
	.slot_hit = slot_hit,
	.read_call = read_call,
	.repeat_call = repeat_call,
	.finish_call = finish_call,
	.replace_call = replace_call,
	.redo_call = redo_call,
	.set_ip = set_ip,
	.repeat_yields_to_handlers = true,
};
#else
const struct ptrace_host ptrace_host_x86_64;
#endif
