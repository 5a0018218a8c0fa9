// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a thread's callers in a copy of its stack, from call frame information or frame pointers.
 */
#pragma once

#include "arch.h"
#include "symbols/module.h"
#include "symbols/spaces.h"

/* How to step from a function's frame to its caller's. */
struct frame_rule {
	struct {
		u64 mapping, ip;
	} key;
	i32 frame_offset;		   /* the frame's address is `frame_register` plus this */
	i32 return_offset, pointer_offset; /* from there to the saved values; 0 if not saved */
	u8 frame_register;		   /* NO_REGISTER at the end of the chain */
};

struct stack_node {
	struct {
		u64 caller, ip;
	} key;
	u32 id;
};

struct unwinder {
	const struct arch *arch;
	struct modules *modules;
	struct sink *sink; /* takes each new stack_frame */
	TABLE(struct frame_rule) rules;
	TABLE(struct stack_node) nodes;
	u32 last_id;
};

struct stack_copy {
	const struct registers *registers;
	const u8 *bytes;
	size_t size;
};

enum {
	MAX_STACK_DEPTH = 64
};

/* Stores up to MAX_STACK_DEPTH return addresses, innermost first, and returns how many. */
size_t unwind(struct unwinder *unwinder, const struct process *process,
	      const struct stack_copy *stack, u64 *callers);
/* The id of the innermost caller's stack_frame, or 0 if there are none. */
u32 unwinder_intern(struct unwinder *unwinder, const u64 *callers, size_t count);
void unwinder_free(struct unwinder *unwinder);
