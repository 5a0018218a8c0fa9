// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows a stream of rows, to say what a process had mapped when a sample was taken and which
 * frames a stack has. Tasks and mappings may come well ahead of the samples of their time.
 */
#pragma once

#include "format/recording.h"
#include "os/address_spaces.h"

struct space_change {
	u64 time;
	bool is_task;
	union {
		struct task_row task;
		struct mapping mapping;
	};
};

struct thread_pointer {
	struct {
		u64 pid, address;
	} key;
};

struct follower {
	struct spaces spaces;
	struct mapping kernel; /* its id is 0 until it is known */
	VEC(struct space_change) changes;
	size_t applied; /* how many of them */
	bool unsorted;
	VEC(struct stack_frame) recent_frames;
	HASHMAP(struct thread_pointer) thread_pointers;
	size_t dropped_pointers;
	struct pool strings;
};

/* Takes tasks, mappings and stacks, and ignores other rows. */
void follower_take(struct follower *follower, enum table_id table, const void *rows, size_t count);
/* The process as it was at `time`, or at the latest time asked for so far. */
const struct process *follower_process(struct follower *follower, u64 time, u32 pid);
/* The process's mapping at the address, or the kernel's. May be nullptr. */
const struct mapping *follower_mapping(const struct follower *follower,
				       const struct process *process, u64 address);
/* nullptr for id 0, or a frame so old that no new stack can have it. */
const struct stack_frame *follower_frame(const struct follower *follower, u32 id);
/* The nearest one above the address, or 0. */
u64 follower_thread_pointer(const struct follower *follower, u32 pid, u64 address);
void follower_free(struct follower *follower);
