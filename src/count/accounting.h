// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel counts for every thread anyway. It needs no perf events and no privilege. */
#pragma once

#include "count/tally.h"
#include "os/procfs.h"
#include "os/scope.h"
#include <sys/resource.h>

enum figure {
	FIGURE_CPU_TIME,
	FIGURE_USER_TIME,
	FIGURE_SYSTEM_TIME,
	FIGURE_SWITCHES,
	FIGURE_FAULTS,
	FIGURE_MINOR_FAULTS,
	FIGURE_MAJOR_FAULTS,
	FIGURE_COUNT
};

struct accounted_thread {
	u32 key;
	char name[THREAD_NAME_SIZE];
	u64 before[FIGURE_COUNT], latest[FIGURE_COUNT];
};

struct accounting {
	HASHMAP(struct accounted_thread) threads; /* id 0 stands for what no look at /proc caught */
	u64 peak_memory;			  /* bytes, of the largest process */
};

/* FIGURE_COUNT if accounting does not know the event. */
enum figure figure_of_event(const struct event_spec *spec);
/* Reads the scope's threads. With `restart`, what they have done so far is left out. */
void accounting_look(struct accounting *accounting, const struct scope *scope, bool restart);
/* Completes the figures from the usage of a command that has ended. */
void accounting_settle(struct accounting *accounting, const struct rusage *usage);
