// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads one probe of a line as one trial: did the line go back and forth, and could it have? */
#pragma once

#include "model/machine.h"
#include "util/vec.h"

/* One watchpoint: a word of the line, on one thread. */
struct watch {
	u64 armed;
	u64 running; /* how long the thread was on a CPU during the probe */
	u32 tid;
	u8 word, hit_limit;
	bool writes_only;
};

struct hit {
	u64 time;
	u32 tid;
	u16 cpu;
	u8 word, last_word; /* that the access covers */
	bool writes;
	/* Under ptrace: the thread's longest time on a CPU without a stop, since its last hit. */
	u64 ran;
	/* Set for a ping-pong: from 0 to 1, by how often the thread uses this word. */
	float weight;
};

struct probe_result {
	VEC(struct watch) watches; /* a thread's are adjacent */
	VEC(struct hit) hits;	   /* in order of time */
	u32 eligible;		   /* threads that could have been watched */
	u64 end;
	bool line_is_written; /* as far as was known, whether or not in this probe */
};

struct trial {
	bool was_hit;
	bool ping_pong;
	u32 common_words; /* if the threads that hit were all watched on the same words; else 0 */
	double rate;	  /* of a ping-pong: transfers a nanosecond, had there been no traps */
	/* The likely and the highest rate, if pauses that are shorter than a trap count too. */
	double paced_rate, most_paced_rate;
	double lag; /* from the first thread's first hit to the second's; 0 without a second */

	double stretch; /* how long a busy thread takes to use up a watchpoint */

	/* These are about the threads other than the busiest. */
	double exposure; /* how long one of them ran, while a ping-pong would have shown */
	u32 crossings;	 /* their hits that could have taken the line */
	u32 words;	 /* a bit for each that they were watched on */
	double threads;	 /* the part of them that was watched */
};

/* Arming takes a thread off its CPU, and the others may wait for it. So long proves nothing. */
#define ARMING_DISTURBANCE 50000.0

struct trial read_probe(struct probe_result *probe, const struct machine *machine);
void probe_result_free(struct probe_result *probe);
