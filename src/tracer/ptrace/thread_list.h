// SPDX-License-Identifier: GPL-2.0-or-later
/* The helper's picture of which processes and threads there are, and which of them are running. */
#pragma once

#include "os/thread_names.h"
#include "tracer/ptrace/protocol.h"
#include "util/hashmap.h"

struct listed_thread {
	u32 tid;
	bool looked_at;
	u64 seen_running;
};

struct listed_process {
	u32 key; /* pid */
	enum policy policy;
	bool refused, was_running;
	u64 cpu_time; /* up to its last sample */
	u64 stack_start, listed;
	size_t turn;
	VEC(struct listed_thread) threads; /* by tid */
};

struct thread_list {
	struct outbox *outbox; /* hears of starts, execs, names and exits */
	HASHMAP(struct listed_process) processes;
	thread_names names;
	u32_vec known_pids; /* all that were in /proc at the last scan */
	u64 next_scan;
	u32 last_pid; /* that the kernel had handed out */
	size_t cpus;
	void (*note_sleeper)(pid_t pid, pid_t tid); /* may be nullptr */
};

struct running_thread {
	u32 tid;
	u16 cpu;
};

typedef VEC(struct running_thread) running_vec;

void thread_list_add(struct thread_list *thread_list, u32 pid);
/* Finds new children of the known processes, if it is time to, and drops those that are gone. */
void thread_list_scan(struct thread_list *thread_list, u64 time);
/* Appends threads of the process that can run, at most one for each CPU. */
void thread_list_find_running(struct thread_list *thread_list, struct listed_process *process,
			      u64 time, running_vec *running);
