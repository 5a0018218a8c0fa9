// SPDX-License-Identifier: GPL-2.0-or-later
/* Learns of mappings by reading /proc, where no perf event tells of them. */
#pragma once

#include "os/address_spaces.h"
#include "symbols/module.h"
#include "tracer/tracer.h"

struct polled_process {
	u32 key; /* pid */
	u64 reads, read_at, next_read;
	u8 policy;	    /* the last that the ptrace helper was given for it */
	bool shares_memory; /* it has a shared, writable mapping */
	bool traces_itself; /* LeakSanitizer does at exit, and fails if we are there */
};

struct process_poller {
	HASHMAP(struct polled_process) processes;
	struct spaces spaces; /* as last read, to tell what is new */
	const char *own_file; /* part of the name of a mapping of ours to leave out, or nullptr */
	bool ignores_sanitizers; /* so `traces_itself` is never set */
};

/* Gives `out` those of the process's mappings that are new, stamped with `time`. */
void poller_read(struct process_poller *poller, u32 pid, u64 time, struct sink *out);
/* The same, if it is time to look or the stop is in unknown code. */
struct polled_process *poller_refresh(struct process_poller *poller, const struct thread_stop *stop,
				      struct sink *out);
/* Takes note of the row, and passes it on. */
void poller_take_task(struct process_poller *poller, const struct task_row *task, struct sink *out);
bool poller_knows_code(const struct process_poller *poller, u32 pid, u64 ip);
void poller_free(struct process_poller *poller);
