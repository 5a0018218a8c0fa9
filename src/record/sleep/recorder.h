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

extern const char *const sched_source_names[]; /* ends with NULL */

struct sched_options {
	enum sched_source source;
	bool no_stacks;
};

struct watched_thread {
	u32 key, pid;
	bool asleep, seen; /* in this sleep */
	bool on_cpu;
	bool fresh;  /* it has switched since its totals were read */
	u32 stirred; /* how often, since the last look */
	u64 totals_read, polled, name_hash;
	struct totals_row before; /* what it had done before we came */
};

struct known_site {
	struct {
		u64 address, blocked;
		u32 pid, stack;
	} key;
	u32 id;
};

struct sched_recorder {
	struct backend backend;
	struct session *session;
	struct sched_options options;
	struct scope
		everywhere; /* with tracepoints: an event on each thread would slow its switches */
	struct stream stream;
	struct stream_event switches;
	struct traced_point points[POINT_COUNT];
	struct sink sink;
	HASHMAP(struct watched_thread) threads;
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

struct backend *sched_recorder_open(const struct sched_options *options, struct session *session,
				    struct error *error);

/* Between the files of this folder. */
void sched_put(struct sched_recorder *recorder, struct switch_row row);
void sched_look_at(struct sched_recorder *recorder, struct watched_thread *thread, u64 weight);
void sched_put_totals(struct sched_recorder *recorder, struct watched_thread *thread);
/* Learns the threads and their states from /proc. */
void sched_poll(struct sched_recorder *recorder, bool first);
