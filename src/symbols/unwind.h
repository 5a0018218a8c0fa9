// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a thread's callers in a copy of its stack, from call frame information or frame pointers.
 */
#pragma once

#include "arch/arch.h"
#include "format/stacks.h"
#include "os/address_spaces.h"
#include "symbols/module.h"

/* How to step from a function's frame to its caller's. */
struct frame_rule {
	struct {
		u64 mapping, ip;
	} key;
	i32 frame_offset;		   /* the frame's address is `frame_register` plus this */
	i32 return_offset, pointer_offset; /* from there to the saved values; 0 if not saved */
	u32 since;			   /* how many bytes before `ip` the rule took effect */
	i32 locals; /* the least distance from sp to the frame pointer, plus one; 0 until it is
		       needed */
	u8 frame_register; /* NO_REGISTER at the end of the chain */
};

struct unwinder {
	const struct arch *arch;
	struct modules *modules;
	HASHMAP(struct frame_rule) rules;
};

struct stack_copy {
	const struct registers *registers;
	const u8 *bytes;
	size_t size;
	u32 sleeper; /* unless 0: a sleeping thread, of whose registers only sp and ip are known */
};

/* Stores up to MAX_STACK_DEPTH return addresses, innermost first, and returns how many. */
size_t unwind(struct unwinder *unwinder, const struct process *process,
	      const struct stack_copy *stack, u64 *callers);

void unwinder_free(struct unwinder *unwinder);
