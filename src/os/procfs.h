// SPDX-License-Identifier: GPL-2.0-or-later
/* Processes and threads as /proc shows them. */
#pragma once

#include "format/rows.h"
#include "util/vec.h"

enum {
	THREAD_NAME_SIZE = 64
};

struct thread_stat {
	char name[THREAD_NAME_SIZE];
	char state; /* R, S, D, T, Z... */
	bool exiting;
	u32 parent;
	u16 cpu;
	u64 minor_faults, major_faults;
	u64 user_ticks, system_ticks;
	u64 stack_start;     /* changes with each exec */
	u32 ignored_signals; /* bit n - 1 for signal n */
};

/* Reads a small file of one thread into `text`. False if the thread is gone. */
bool read_thread_file(u32 pid, u32 tid, const char *name, char *text, size_t size);
bool read_thread_stat(u32 pid, u32 tid, struct thread_stat *stat);
/* What follows "NAME:" in the text of a status file, or "". */
const char *status_field(const char *status, const char *name);
/* The process that a thread belongs to, or 0. */
u32 process_of_thread(u32 tid);
/* Whether ptrace may not have the thread: another tracer does, or it is not ours to inspect. */
bool thread_is_off_limits(u32 pid, u32 tid);
/* These append ids, in rising order. */
void list_threads(u32 pid, u32_vec *tids);
void list_processes(u32_vec *pids);
void list_descriptors(u32 pid, u32_vec *fds);
/* A way to a file that the process has mapped, whatever its root and its mounts. */
char *path_in_process(u32 pid, const char *path);
/* Appends the processes that the thread has started. */
void list_children(u32 pid, u32 tid, u32_vec *pids);
/* Gives the sink a row for each current mapping, or thread, stamped with `time`. */
void describe_mappings(u32 pid, u64 time, struct sink *sink);
void describe_threads(u32 pid, u64 time, struct sink *sink);
/* How many threads of the whole machine are on a CPU or waiting for one. */
size_t runnable_threads(void);
/* The process's CPU time in all its threads, or 0 if it is gone. */
u64 process_cpu_time(u32 pid);
/* Returns how many bytes could be read. */
size_t process_read(u32 pid, u64 address, void *buffer, size_t size);

/* What the scheduler has counted for a thread since it began. */
struct thread_totals {
	u64 run_time, wait_time; /* on a CPU, and runnable without one */
	u64 sleeps, preemptions;
	u64 peak_memory; /* bytes, of its process */
};

bool read_thread_totals(u32 tid, struct thread_totals *totals);
