// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend of `sched record`: follows each thread's states, and looks at where it sleeps. */
#pragma once

#include "events/tracepoints.h"
#include "record/session.h"

enum sched_source {
	SOURCE_STAT,
	SOURCE_SWITCH,
	SOURCE_RECORDS,
	SOURCE_PROC,
	SOURCE_BEST
};

extern const char *const sched_source_names[]; /* ends with nullptr */

struct sched_options {
	enum sched_source source;
	bool no_stacks;
};

struct scheduled_thread {
	u32 key; /* tid */
	u32 pid;
	bool asleep, on_cpu;
	bool seen; /* we know where its present sleep is */
	bool totals_are_stale;
	u32 recent_switches; /* since the last look */
	u64 totals_read;
	u64 sleeps;		  /* by those totals */
	u64 polled;		  /* when /proc last listed it */
	struct totals_row before; /* what it had done before we came */
};

struct known_site {
	struct {
		u64 address;
		u16 blocked, call;
		u32 holder, pid, stack;
	} key;
	u32 id;
};

struct sched_recorder {
	struct backend backend;
	struct session *session;
	struct sched_options options;
	/* Otherwise another backend tells the live state of tasks and mappings. */
	bool is_first;
	struct process_poller
		poller; /* the live state's, if we are first and have no perf events */
	/* For tracepoints, where an event on each thread would slow its switches. */
	struct scope everywhere;
	struct stream stream;
	struct stream_event switches;
	struct traced_point points[POINT_COUNT];
	struct sink sink;
	HASHMAP(struct scheduled_thread) threads;
	HASHMAP(struct known_site) sites;
	HASHMAP(struct { u32 key; }) processes;
	u32 last_site;
	u64 latest; /* the time of the last row */
	u64 next_look, last_poll, last_cost, trimmed;
	u64 period_start, period_rows, periods;
	bool wakeups_paused, wakeups_sampled;
	unsigned seed;
	bool from_exec, started, denied;
};

/* The options must outlive the session. */
struct backend_request sleep_backend(const struct sched_options *options);

/* Between the files of this folder. */
void sched_put(struct sched_recorder *recorder, struct switch_row row);
void sched_look_at(struct sched_recorder *recorder, struct scheduled_thread *thread, u64 weight);
void sched_put_totals(struct sched_recorder *recorder, struct scheduled_thread *thread);
/* Learns the threads and their states from /proc. */
void sched_poll(struct sched_recorder *recorder, bool first);
