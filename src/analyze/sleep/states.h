// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays each thread's switches into the time that it spent in each state, in one pass. */
#pragma once

#include "format/recording.h"
#include "util/hashmap.h"

enum thread_state {
	STATE_RUNNING,
	STATE_ASLEEP,
	STATE_BLOCKED,
	STATE_WAITING,
	STATE_COUNT,
	STATE_GONE
};

struct delay_bucket {
	u32 key, count;
};

struct site_time {
	u32 key;	/* a site's id */
	double exact;	/* of sleeps so long that none could be missed */
	double sampled; /* a weight, among the other sleeps */
};

struct waker {
	struct {
		u32 tid, site;
	} key;
	u64 count, time;
};

/* One stay on a CPU, and what came before it. */
struct stay {
	u64 end, asleep, delay, ran;
	u32 tid, waker;
	u16 cpu;
	u8 change;
};

struct thread_life {
	u32 key, pid;
	const char *name;
	u64 time[STATE_COUNT];
	u64 switches, preemptions, migrations, node_migrations;
	u64 wakeups_seen, wakeups_unseen, wakeup_delay;
	u64 delays, worst_delay, delay_time;
	HASHMAP(struct delay_bucket) delay_buckets;
	HASHMAP(struct site_time) sites;
	HASHMAP(struct waker) wakers;

	enum thread_state state;
	u64 born, since;
	u64 woken,
		reported; /* in this sleep: when it ended, and how long the kernel says it took */
	struct stay stay;
	u32 waker;
	u32 samples;  /* sightings of short sleeps */
	u64 sighting; /* the detail of this sleep's SWITCH_SEEN */
	u16 cpu;
	bool wake_came_early, shown;
};

struct latest_totals {
	u32 key;
	struct totals_row row;
};

struct states {
	struct sink sink;	    /* takes a whole recording */
	struct recording recording; /* all but the switches and samples */
	HASHMAP(struct thread_life) threads;
	HASHMAP(struct latest_totals) totals;
	u64 first_time, last_time;
	bool keeps_stays, saw_wakeups, saw_delays;
	VEC(struct stay) stays;
	u32_vec nodes; /* by CPU */
};

void states_init(struct states *states, bool keeps_stays);
/* Ends the states that are still open, and corrects them by the scheduler's own sums. */
void states_finish(struct states *states);
u64 delay_percentile(struct thread_life *thread, double share);
void states_free(struct states *states);

static inline u64 lifetime(const struct thread_life *thread)
{
	return thread->time[STATE_RUNNING] + thread->time[STATE_ASLEEP] +
	       thread->time[STATE_BLOCKED] + thread->time[STATE_WAITING];
}
