// SPDX-License-Identifier: GPL-2.0-or-later
/* What trial.c and rates.c work out about one probe. */
#pragma once

#include "model/trial.h"
#include "util/hashmap.h"

/* A trap's time varies within a probe by about this much, and between probes by this factor. */
#define TRAP_JITTER 1.25
#define TRAP_DRIFT 3.0

/* One thread's hits on one word. */
struct stream {
	struct {
		u32 tid, word;
	} key;
	u32 hits, writes, limit;
	double first, last, longest_gap; /* by the program's clock */
	double rate;			 /* accesses a nanosecond */
};

struct probed_thread {
	u32 key;
	u32 words, hits, writes;
	bool used_one_up; /* with its last hit */
	u64 armed, last_hit, running;
	u64 replayed_hit;   /* the time of its latest hit so far, while they are replayed */
	u64_vec gaps, runs; /* between its hits: by the clock, and on a CPU */
	u64_vec plain_gaps; /* by the clock, without those in which a watchpoint was disarmed */
	u64 lone_gap;	    /* the shortest of these in which no other thread hit; 0 if none */
	double pause;	    /* the mean, between its hits, by its time on a CPU */
	double own_pause;   /* see find_own_pauses() */
	double read_rate, write_rate;
};

struct reading {
	struct probe_result *probe;
	const struct machine *machine;
	HASHMAP(struct stream) streams;
	HASHMAP(struct probed_thread) threads;
	u32 busiest; /* the thread that was first to use up a watchpoint, or else to hit one */
	double trap_time;
	double end;    /* by the program's clock */
	u32 long_gaps; /* between hits, which no wait for the tracer explains */
};

static inline bool is_used_up(const struct stream *stream)
{
	return stream->hits && stream->hits >= stream->limit;
}

/* For a ping-pong: sets the trial's rates, and the weights of its hits. */
void time_ping_pong(struct reading *reading, struct trial *trial);
