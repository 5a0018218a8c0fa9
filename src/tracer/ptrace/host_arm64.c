// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/host.h"

#ifdef __aarch64__

#include "os/procfs.h"

#include "util/hashmap.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

enum {
	ENABLED_FOR_USER = 1 | 2 << 1,
	LOAD = 1 << 3,
	LOAD_OR_STORE = 3 << 3,
	LENGTH_SHIFT = 5,
	CALL_NUMBER = 8,
	INSTRUCTION_SIZE = 4,
	LOOKS_FOR_A_HABIT = 32,
	EARLY_DESCRIPTORS = 256,
	MAX_HABITS = 4096
};

#define SUPERVISOR_CALL 0xd4000001

struct debug_registers {
	u32 info, padding;
	struct {
		u64 address;
		u32 control, padding;
	} slots[TRAPS_PER_THREAD];
};

static bool transfer(int request, pid_t tid, long set, void *data, size_t size)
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
		if (wanted && slots[i].writes_only)
			state.slots[i].control &= ~(u32)LOAD;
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
static int slot_hit([[maybe_unused]] pid_t tid, const siginfo_t *info,
		    const struct trap_slot *slots)
{
	u64 address = (uintptr_t)info->si_addr &
		      -(u64)(slots->origin == ORIGIN_WATCHPOINT ? WATCH_WORD : 1);
	int nearest = -1;

	for (int i = 0; i < TRAPS_PER_THREAD; i++)
		if (slots[i].hits_left &&
		    (nearest < 0 || distance(slots[i].address, address) <
					    distance(slots[nearest].address, address)))
			nearest = i;
	return nearest;
}

/*
 * A call's result replaces its first argument, and ptrace cannot read the kernel's copy. For
 * epoll_pwait() it is the descriptor that the thread was last seen asleep on, from the same frame
 * and with the same buffer, or else the only one that the process has.
 */
struct epoll_habit {
	u32 key; /* tid */
	u64 descriptor, buffer, stack_pointer;
	u32 looks; /* at which it had none yet */
};

static HASHMAP(struct epoll_habit) habits;

static void note_sleeper(pid_t pid, pid_t tid)
{
	char text[256], *at = text;
	u64 fields[8]; /* the number, six arguments and the stack pointer */

	read_thread_file(pid, tid, "syscall", text, sizeof(text));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strtoull(at, &at, 0);
	if (habits.count >= MAX_HABITS)
		hashmap_free(&habits);
	if (fields[0] == SYS_epoll_pwait)
		*hashmap_get(&habits, tid) = (struct epoll_habit){ tid, fields[1], fields[2],
								   fields[7], LOOKS_FOR_A_HABIT };
}

/* Among the lowest `limit` descriptors. Gives the first. */
static size_t count_pollers(pid_t pid, size_t limit, u64 *descriptor)
{
	AUTO_VEC u32_vec fds = {};
	size_t found = 0;

	list_descriptors(pid, &fds);
	fds.count = MIN(fds.count, limit);
	vec_each (fd, &fds) {
		AUTO_FREE char *path = format("/proc/%d/fd/%u", pid, *fd);
		char target[32] = "";

		if (readlink(path, target, sizeof(target) - 1) > 0 &&
		    equal(target, "anon_inode:[eventpoll]") && !found++)
			*descriptor = *fd;
	}
	return found;
}

/* Where there are several to choose from, a thread first gets the time to show which it waits on.
 */
static bool may_stop(pid_t pid, pid_t tid)
{
	u64 descriptor;

	if (habits.count >= MAX_HABITS)
		hashmap_free(&habits);

	struct epoll_habit *habit = hashmap_get(&habits, tid);

	if (habit->looks >= LOOKS_FOR_A_HABIT)
		return true;
	habit->looks++;
	return count_pollers(pid, EARLY_DESCRIPTORS, &descriptor) < 2;
}

static bool recover_first_argument(pid_t pid, pid_t tid, u64 stack_pointer,
				   struct system_call *call)
{
	const struct epoll_habit *habit = hashmap_find(&habits, tid);

	if (call->number != SYS_epoll_pwait || call->result != -EINTR)
		return false;
	if (!habit || habit->buffer != call->arguments[1] || habit->stack_pointer != stack_pointer)
		return count_pollers(pid, SIZE_MAX, &call->arguments[0]) == 1;
	call->arguments[0] = habit->descriptor;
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
	call->first_argument_lost = !recover_first_argument(pid, tid, state.sp, call);
	return true;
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

static void redo_call(pid_t tid, const struct system_call *call, u64 return_address)
{
	struct user_regs_struct state;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state, sizeof(state)))
		return;
	state.regs[0] = call->arguments[0];
	state.pc = return_address - INSTRUCTION_SIZE;
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &state, sizeof(state));
	replace_call(tid, -1);
}

static void set_ip(pid_t tid, u64 ip)
{
	struct user_regs_struct state;

	if (!transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &state, sizeof(state)))
		return;
	state.pc = ip;
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &state, sizeof(state));
}

const struct ptrace_host ptrace_host_arm64 = {
	.set_traps = set_traps,
	.slot_hit = slot_hit,
	.read_call = read_call,
	.repeat_call = repeat_call,
	.finish_call = finish_call,
	.replace_call = replace_call,
	.redo_call = redo_call,
	.set_ip = set_ip,
	.note_sleeper = note_sleeper,
	.may_stop = may_stop,
};
#else
const struct ptrace_host ptrace_host_arm64;
#endif
