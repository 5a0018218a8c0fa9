// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts how often a sequence of accesses would move a line between caches. */
#pragma once

#include "format/rows.h"

/* One thread, the other, and back, twice: more than a handover of work can explain. */
enum {
	PING_PONG_TRANSFERS = 4
};

struct transfer_counter {
	u64 holders; /* a bit for each thread that has a valid copy */
	bool written;
	u32 last_tid, other_tid; /* the two most recent threads */
	u16 last_cpu, other_cpu;
	u32 count;
};

/* True if the access took the line from `other_tid`. */
static inline bool count_transfer(struct transfer_counter *counter, const struct sample *access,
				  u8 kind)
{
	u64 self = 1ULL << access->tid % 61;
	bool writes = kind & ACCESS_WRITE;
	bool misses =
		writes ? counter->holders & ~self : counter->written && !(counter->holders & self);

	if (access->tid != counter->last_tid) {
		counter->other_tid = counter->last_tid;
		counter->other_cpu = counter->last_cpu;
	}
	counter->last_tid = access->tid;
	counter->last_cpu = access->cpu;
	counter->holders = writes ? self : counter->holders | self;
	counter->written |= writes;
	/* Threads that take turns on one CPU find the line in its cache. */
	misses &= access->cpu != counter->other_cpu || access->cpu == UNKNOWN_CPU;
	counter->count += misses;
	return misses;
}
