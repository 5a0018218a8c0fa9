// SPDX-License-Identifier: GPL-2.0-or-later
#include "generic/ptrace/host.h"

#ifdef __aarch64__

#include "core/procfs.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
	ENABLED_FOR_USER = 1 | 2 << 1,
	LOAD_OR_STORE = 3 << 3,
	LENGTH_SHIFT = 5,
	CALL_NUMBER = 8,
	INSTRUCTION_SIZE = 4
};

#define SUPERVISOR_CALL 0xd4000001

struct debug_registers {
	u32 info, padding;
	struct {
		u64 address;
		u32 control, padding;
	} slots[TRAPS_PER_THREAD];
};

static bool transfer(enum __ptrace_request request, pid_t tid, long set, void *data, size_t size)
{
	return ptrace(request, tid, set, &(struct iovec){ data, size }) == 0;
}

static bool set_registers(pid_t tid, const struct trap_slot *slots, u8 origin)
{
	long set = origin == ORIGIN_WATCHPOINT ? NT_ARM_HW_WATCH : NT_ARM_HW_BREAK;
	u32 control = ENABLED_FOR_USER |
		      (origin == ORIGIN_WATCHPOINT ? LOAD_OR_STORE | 0xff << LENGTH_SHIFT
						   : 0xf << LENGTH_SHIFT);
	struct debug_registers state;
	size_t used = 0;

	if (!transfer(PTRACE_GETREGSET, tid, set, &state, sizeof(state)))
		return false;
	/* Writing a slot, even as off, reserves it. So leave alone those that were never on. */
	for (size_t i = 0; i < TRAPS_PER_THREAD; i++) {
		bool wanted = slots[i].hits_left && slots[i].origin == origin;

		used = wanted || state.slots[i].control ? i + 1 : used;
		state.slots[i].address = wanted ? slots[i].address : state.slots[i].address;
		state.slots[i].control = wanted ? control : state.slots[i].control & ~1U;
	}
	used = MIN(used, state.info & 0xff);
	return !used ||
	       transfer(PTRACE_SETREGSET, tid, set, &state,
			offsetof(struct debug_registers, slots) + used * sizeof(*state.slots));
}

static bool set_traps(pid_t tid, const struct trap_slot *slots)
{
	bool watching = set_registers(tid, slots, ORIGIN_WATCHPOINT);

	return set_registers(tid, slots, ORIGIN_BREAKPOINT) && watching;
}

/* The reported address is somewhere in the access, which can be wider than the watched word. */
static int slot_hit(pid_t tid, const siginfo_t *info, const struct trap_slot *slots)
{
	u64 address = (uintptr_t)info->si_addr &
		      -(u64)(slots->origin == ORIGIN_WATCHPOINT ? WATCH_WORD : 1);
	int nearest = -1;

	(void)tid;
	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		if (slots[i].hits_left &&
		    (nearest < 0 || distance(slots[i].address, address) <
					    distance(slots[nearest].address, address)))
			nearest = i;
	return nearest;
}

/* The result has replaced the first argument. The kernel shows its copy while a call has a number.
 */
static bool read_first_argument(pid_t pid, pid_t tid, int number, u64 *argument)
{
	char text[256], *rest;
	int before;

	if (!transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &before, sizeof(before)) ||
	    !transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number)))
		return false;
	read_thread_file(pid, tid, "syscall", text, sizeof(text));
	transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &before, sizeof(before));
	if (strtol(text, &rest, 10) != number || rest == text)
		return false;
	*argument = strtoull(rest, NULL, 16);
	return true;
}

static bool read_call(pid_t pid, pid_t tid, struct system_call *call)
{
	struct user_regs_struct state;
	u32 previous;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state, sizeof(state)) ||
	    !process_read(tid, state.pc - INSTRUCTION_SIZE, &previous, sizeof(previous)) ||
	    previous != SUPERVISOR_CALL)
		return false;
	*call = (struct system_call){ .number = (long)state.regs[CALL_NUMBER],
				      .result = (i64)state.regs[0] };
	memcpy(call->arguments, state.regs, sizeof(call->arguments));
	return read_first_argument(pid, tid, (int)call->number, &call->arguments[0]);
}

static void write_call(pid_t tid, const struct system_call *call, u64 first, u64 rewind)
{
	struct user_regs_struct state;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state, sizeof(state)))
		return;
	state.regs[0] = first;
	state.regs[1] = call->arguments[1];
	state.regs[2] = call->arguments[2];
	state.pc -= rewind;
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &state, sizeof(state));
}

static void repeat_call(pid_t tid, const struct system_call *call)
{
	write_call(tid, call, call->arguments[0], INSTRUCTION_SIZE);
}

static void finish_call(pid_t tid, const struct system_call *call, bool began)
{
	write_call(tid, call, call->result, began ? 0 : -(u64)INSTRUCTION_SIZE);
}

static void replace_call(pid_t tid, long number)
{
	transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(int){ (int)number }, sizeof(int));
}

static void redo_call(pid_t tid, const struct system_call *call)
{
	repeat_call(tid, call);
	replace_call(tid, -1);
}

const struct ptrace_host ptrace_host_arm64 = { set_traps,   slot_hit,	  read_call, repeat_call,
					       finish_call, replace_call, redo_call, false };

#else
const struct ptrace_host ptrace_host_arm64;
#endif
