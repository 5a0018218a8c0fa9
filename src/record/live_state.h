// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the observed processes while they run, and passes their rows on to the recording. */
#pragma once

#include "os/thread_names.h"
#include "symbols/unwind.h"
#include "tracer/poller.h"

struct process_clock {
	u32 key; /* pid */
	u64 cpu_time;
	u32 idle_ticks;
};

struct located_page {
	struct {
		u64 pid, address;
	} key;
	u64 time;
};

struct live_state {
	struct sink *out;
	struct spaces spaces;
	struct modules modules;
	struct unwinder unwinder;
	struct stack_numbers stacks;
	struct pool paths;
	HASHMAP(struct located_page) pages;
	struct sink sink; /* feeds live_take() */
	thread_names names;
	/* The first backend sets these two. */
	bool describes;		       /* processes that were running before us, from /proc */
	struct process_poller *poller; /* nullptr if the kernel tells of tasks and mappings */
	u32 last_mapping;
	HASHMAP(struct process_clock) clocks;
	u64 clocks_read;
	u64 next_sweep;
};

void live_init(struct live_state *live, const struct arch *arch, struct sink *out);
/* Numbers and identifies mappings, and keeps `spaces` current. */
void live_take(struct live_state *live, enum table_id table, const void *row);
/* Records a thread's name, if that is news, without making it one of `spaces`. */
void live_name_thread(struct live_state *live, u32 pid, u32 tid, const char *name, u64 time);
/* The process, with its mappings read from /proc if need be, as when `ip` is in no known code. */
struct process *live_process_at(struct live_state *live, u32 pid, u64 ip, u64 time);
/* Notes that the thread was running. */
struct live_thread *live_note_running(struct live_state *live, const struct sample *sample);
/* The id of the stack's callers, or 0. */
u32 live_unwind(struct live_state *live, u32 pid, const struct stack_copy *stack);
/* Records the CPU time used since the last time, unless that was a moment ago. */
void live_tick(struct live_state *live);
/* Now and then, ends the threads whose exits were lost, and drops the paths that none uses. */
void live_sweep(struct live_state *live, u64 time);
/* Records which node holds the sample's page, unless that was done lately. */
void live_note_node(struct live_state *live, const struct sample *sample);
/* The base of the thread's thread-local storage, or 0. */
u64 live_thread_pointer(struct live_state *live, struct live_thread *thread);
void live_free(struct live_state *live);
