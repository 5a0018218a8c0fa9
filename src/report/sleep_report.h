// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The finished result of analysing a recording of the scheduler. It owns all that it points to, and
 * may be moved by assignment. Every string in it is printable UTF-8.
 */
#pragma once

#include "report/remark.h"
#include "report/threads.h"
#include "util/pool.h"

enum thread_state {
	STATE_RUNNING,
	STATE_ASLEEP,
	STATE_BLOCKED,
	STATE_WAITING,
	STATE_COUNT,
	STATE_GONE
};

/* What a thread slept for. */
enum wait_kind {
	WAIT_UNKNOWN,
	WAIT_LOCK,
	WAIT_BARRIER,
	WAIT_KERNEL, /* in a page fault, or a call that changes mappings */
	WAIT_IO,
	/* These are how a thread with nothing to do waits. */
	WAIT_WORK, /* on a condition variable or a semaphore */
	WAIT_EVENTS,
	WAIT_TIMER,
	WAIT_JOIN, /* for a thread or a process to end */
	WAIT_KINDS
};

static inline bool wait_is_idle(enum wait_kind kind)
{
	return kind >= WAIT_WORK;
}

/* The kernel no longer gives the id of a thread that wakes another as it exits. */
#define EXITING_WAKER UINT32_MAX

/* The sleeps of one thread that another ended. */
struct wakeups {
	u32 key; /* the waker's tid, or 0 for an interrupt */
	u64 count, time;
};

struct thread_times {
	u32 tid, pid;
	u64 time[STATE_COUNT], lifetime;
	u64 switches, preemptions, migrations, node_migrations;
	u64 delays; /* how often it waited for a CPU */
	u64 mean_delay, p99_delay, worst_delay;
	HASHMAP(struct wakeups) wakers;
};

struct sleep_frame {
	const char *function, *file;
	u32 line;
	bool in_library;
};

struct sleeper {
	u32 key; /* tid */
	double time;
};

typedef HASHMAP(struct sleeper) sleeper_map;

/* All the sleeps with the same stack and object. */
struct sleep {
	VEC(struct sleep_frame) frames; /* the innermost first; none if no stack was seen */
	const char *object;
	double time;
	enum wait_kind kind;
	sleeper_map threads;
	sleeper_map holders; /* of a lock, with the time for which each kept the others waiting */
	u32_vec main_wakers; /* those that ended a good part of some thread's time here */
};

/* All the sleeps on the locks of one name. */
struct lock_total {
	const char *name;
	double time;
	sleeper_map waiters, holders; /* the longest first */
};

/* One stay on a CPU, and what came before it. */
struct stay {
	u64 end, asleep, delay, ran;
	u32 tid, waker;
	u16 cpu;
	u8 change; /* the enum switch_change that ended it */
};

typedef VEC(struct stay) stay_vec;

struct sleep_report {
	const char *command, *source;
	u64 start, duration;
	bool has_delays; /* and migrations */
	bool has_stacks;
	remark_vec notes;
	thread_map all_threads;

	/* These are of the threads that were asked for. */
	VEC(struct thread_times) threads; /* by tid */
	VEC(struct sleep) sleeps;	  /* the longest first */
	VEC(struct lock_total) locks;	  /* likewise */
	double sleep_time;		  /* of all the sleeps */
	stay_vec stays;			  /* if they were asked for */

	struct pool strings;
};

void sleep_free(struct sleep *sleep);
/* A zeroed report can be freed too. */
void sleep_report_free(struct sleep_report *report);
