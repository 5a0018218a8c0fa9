// SPDX-License-Identifier: GPL-2.0-or-later
/* The live processes, their threads and their mappings, kept by replaying rows in order of time. */
#pragma once

#include "format/rows.h"
#include "util/hashmap.h"

struct process {
	u32 key;   /* pid */
	u32 space; /* differs after each fork and exec */
	u32 threads;
	bool described;	  /* all its mappings are known, since we saw its exec or have read them */
	u32 code_version; /* rises with each executable mapping */
	VEC(struct mapping) mappings; /* sorted, and cut where newer ones overlap them */
};

struct live_thread {
	u32 key; /* tid */
	u32 pid;
	u64 started;
	u64 sampled; /* when last, and on which CPU */
	u16 cpu;
	u64 stack_pointer;
	bool was_gone; /* when the recorder last looked for it */
	bool thread_pointer_sought;
	u64 thread_pointer;
};

struct spaces {
	HASHMAP(struct process) processes;
	HASHMAP(struct live_thread) threads;
	u32 last_space;
};

/* Memory by what backs it: processes that share a byte agree on its place. */
struct place {
	u64 backing; /* an address space, or a shared file with the top bit set */
	u64 position;
};

static inline bool place_is_shared(struct place place)
{
	return place.backing >> 63;
}

static inline struct place place_of_line(struct place place, u32 line_size)
{
	return (struct place){ place.backing, place.position & -(u64)line_size };
}

void spaces_apply_task(struct spaces *spaces, const struct task_row *task);
/* The mapping's strings must outlive `spaces`. */
void spaces_apply_mapping(struct spaces *spaces, const struct mapping *mapping);
/* Both add what is not known yet: its start may have been lost, or come before we attached. */
struct process *spaces_process(struct spaces *spaces, u32 pid);
struct live_thread *spaces_thread(struct spaces *spaces, u32 pid, u32 tid);
/* For a process that has no threads left. */
void spaces_forget_process(struct spaces *spaces, u32 pid);
void spaces_free(struct spaces *spaces);

const struct mapping *process_mapping(const struct process *process, u64 address);
/* Tells a pointer to data from a number, or from a pointer to code or constants. */
bool process_may_write(const struct process *process, u64 address);
/* The last executable mapping at or below the address: the code of the file that may hold it. */
const struct mapping *process_code_below(const struct process *process, u64 address);
/* `mapping` is process_mapping() of the address, and may be nullptr. */
struct place process_place(const struct process *process, const struct mapping *mapping,
			   u64 address);
/* Where the process sees the place, or 0. `turn` rotates among several such addresses. */
u64 process_address_of(const struct process *process, struct place place, u32 turn);
