// SPDX-License-Identifier: GPL-2.0-or-later
/* Learns of mappings by reading /proc, for the tracers that no kernel event tells of them. */
#pragma once

#include "os/address_spaces.h"
#include "symbols/module.h"
#include "tracer/tracer.h"

struct polled_process {
	u32 key; /* pid */
	u64 reads, read_at, next_read;
	bool shares_memory; /* it has a shared, writable mapping */
	bool traces_itself; /* LeakSanitizer does at exit, and fails if we are there */
};

struct process_poller {
	HASHMAP(struct polled_process) processes;
	struct spaces spaces; /* as last read, to tell what is new */
	const char *own_file; /* part of the name of a mapping of ours to leave out, or NULL */
};

/* Gives `out` the process's new mappings, if it is time to look or the stop is in unknown code. */
const struct polled_process *poller_refresh(struct process_poller *poller,
					    const struct thread_stop *stop, struct sink *out);
/* Takes note of the row, and passes it on. */
void poller_take_task(struct process_poller *poller, const struct task_row *task, struct sink *out);
bool poller_knows_code(const struct process_poller *poller, u32 pid, u64 ip);
void poller_free(struct process_poller *poller);
