// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out from /proc what the program's threads have done while no event was watching. */
#pragma once

#include "tracer/poller.h"

struct counted_thread {
	u32 key; /* tid */
	u32 pid;
	u32 seen;	  /* the number of the last census that listed it */
	u32 active_looks; /* how many have found that it had run */
	u64 run_time;
	u64 recent_time; /* how long it ran between the last two */
	u64 spawned;	 /* when it last started a thread or a process */
	u64 stack_start; /* of a main thread's process, or 0 if unknown */
};

struct census {
	struct process_poller poller;
	HASHMAP(struct counted_thread) threads;
	u32_vec outsiders; /* children that a process had before we attached to it */
	u32 number;
	u64 due;
	u64 last_exit; /* of any thread */
};

/* Takes note of a row that the kernel gave, and passes it on. */
void census_note(struct census *census, enum table_id table, const void *row, struct sink *out);
/* Gives `out` the threads and mappings of the processes that we attach to. */
void census_attach(struct census *census, const u32_vec *pids, struct sink *out);
/* Tells `out` of a command that has just been started, where no event does. */
void census_launch(struct census *census, u32 pid, struct sink *out);
/* Gives `out` what has changed. It does nothing if the last one was too dear to repeat so soon. */
void census_take(struct census *census, struct sink *out);
void census_free(struct census *census);
