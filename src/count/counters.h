// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts events over a scope, each from the best source that the kernel allows. */
#pragma once

#include "count/accounting.h"
#include "events/tracepoints.h"
#include "os/target.h"
#include "os/thread_names.h"

enum count_source {
	COUNT_UNSUPPORTED,
	COUNT_BY_PERF,
	COUNT_BY_SWITCH_RECORDS,
	COUNT_BY_DELAYS,
	COUNT_BY_ACCOUNTING,
	COUNT_BY_US
};

struct counted_event {
	struct event_spec spec;
	enum count_source source;
	enum sched_point_kind delay; /* for COUNT_BY_DELAYS */
	u32 family; /* the first of the events that are this one on each kind of core */
};

struct counter {
	int fd, cpu;
	u32 event, tid;
	bool is_total;	   /* it includes threads that have their own rows */
	struct ring exits; /* where those leave their counts */
};

struct counted_thread {
	u32 key;
	u16 cpu; /* where it last ran, plus one */
	bool alive;
};

struct cpu_group {
	u32 key; /* a CPU */
	u32 first, size;
	const char *label;
};

struct counters {
	/* The caller sets these. */
	const struct scope *scope;
	enum breakdown_by by;
	bool read_while_running, delayed, no_inherit;

	VEC(struct counted_event) events;
	VEC(struct counter) open;
	VEC(struct counter) clocks; /* how long each thread that exits had run on each CPU */

	HASHMAP(struct cpu_group) groups;
	HASHMAP(struct counted_thread) threads;
	thread_names names;
	struct accounting accounting;
	struct pool strings;
	int anchor;
	u64 started;
	bool accounts, follows, lost;
	struct stream stream;
	struct stream_event switches;
	struct traced_point delays[POINT_COUNT];
	struct sink sink;
	tally settled; /* of threads that are gone, and from switch records */
};

/* An event that the machine lacks is no failure: it gets an obstacle. */
bool counters_open(struct counters *counters, const event_specs *specs, struct error *error);
/* For a command without delay, call it just before the release. */
void counters_start(struct counters *counters);
/* Keeps up with the threads. Returns when to call it again. */
u64 counters_tend(struct counters *counters);
/* The counts so far. `end` is nullptr unless the command has ended. */
tally counters_read(struct counters *counters, const struct program_end *end);
void counters_close(struct counters *counters);

/* Between the files of this folder. */
u32 counters_row(const struct counters *counters, u32 tid, int cpu);
bool counters_add_thread(struct counters *counters, u32 tid, bool enabled);
void counters_take_thread_row(struct sink *sink, enum table_id table, const void *row,
			      size_t count);
void counters_take_delay(struct stream_event *event, const struct perf_sample *sample);
void counters_collect_exits(struct counters *counters);
struct count counter_read(const struct counter *counter);
/* "worker-4121", "CPU3", "S0-D0-C1". It lives as long as the counters. */
const char *counters_label(struct counters *counters, u32 row);
