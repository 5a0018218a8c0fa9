// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays each thread's switches into the time that it spent in each state, in one pass. */
#pragma once

#include "format/recording.h"
#include "report/sleep_report.h"
#include "util/clock.h"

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

/* A look through /proc takes longer than such a sleep, and seldom catches it. */
#define BRIEF_SLEEP (200 * MICROSECOND)

/*
 * A thread spent `time` in a state, between `start` and `end`. A brief wait for a CPU after a
 * wake-up counts as part of the sleep, since it would go away with it.
 */
struct span {
	u64 start, end;
	double time;
	u32 tid;
	u32 site; /* of a sleep: where it was seen, or where the last short one was; or 0 */
	enum thread_state state;
	bool was_seen; /* this very sleep */
	bool is_brief;
};

struct span_listener {
	void (*take)(struct span_listener *listener, const struct span *span);
};

struct thread_life {
	u32 key; /* tid */
	u64 time[STATE_COUNT];
	u64 switches, preemptions, migrations, node_migrations;
	u64 wakeups_seen, wakeups_unseen, wakeup_delay;
	u64 delays, worst_delay, delay_time;
	HASHMAP(struct delay_bucket) delay_buckets;
	HASHMAP(struct site_time) sites;
	HASHMAP(struct waker) wakers;

	enum thread_state state;
	u64 born, since;
	u64 woken;    /* when this sleep ended */
	u64 reported; /* how long the kernel says that it took */
	struct stay stay;
	u32 waker;
	struct span last_sleep; /* while it waits for a CPU after that; else zero */
	u32 usual_site;		/* of the last short sleep that was seen */
	u32 samples;		/* sightings of short sleeps */
	u64 sighting;		/* the detail of this sleep's SWITCH_SEEN */
	u16 cpu;
	bool wake_came_early;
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
	struct span_listener *listener; /* may be nullptr */
	stay_vec stays;
	u32_vec nodes; /* by CPU */
};

void states_init(struct states *states, bool keeps_stays);
/* Ends the states that are still open, and corrects them by the scheduler's own sums. */
void states_finish(struct states *states);
/* Counts up to `time` of one state as another. */
void move_time(struct thread_life *thread, enum thread_state from, enum thread_state to, u64 time);
u64 delay_percentile(struct thread_life *thread, double share);
void states_free(struct states *states);

static inline u64 lifetime(const struct thread_life *thread)
{
	return thread->time[STATE_RUNNING] + thread->time[STATE_ASLEEP] +
	       thread->time[STATE_BLOCKED] + thread->time[STATE_WAITING];
}
