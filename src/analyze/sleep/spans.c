// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/spans.h"

struct polled_thread {
	u32 key; /* tid */
	u32 site;
	bool was_seen; /* at the last look */
	struct totals_row last;
	double slept; /* not yet told. The sums lag, so this can be negative for a while. */
};

typedef HASHMAP(struct polled_thread) polled_threads;

static void take_sighting(polled_threads *threads, const struct switch_row *row)
{
	struct polled_thread *thread = hashmap_get(threads, row->tid);

	if (row->change == SWITCH_BORN)
		*thread = (struct polled_thread){ .key = row->tid, .last.time = row->time };
	if (row->change == SWITCH_SEEN) {
		thread->site = (u32)row->detail;
		thread->was_seen = true;
	}
}

static void tell(struct span_listener *listener, struct span span, enum thread_state state,
		 double time)
{
	span.state = state;
	span.time = time;
	if (time > 0)
		listener->take(listener, &span);
}

static void take_totals(struct polled_thread *thread, const struct totals_row *row,
			struct span_listener *listener)
{
	const struct totals_row *last = &thread->last;
	struct span span = { .start = last->time, .end = row->time, .tid = row->tid };
	double ran = (double)row->run_time - (double)last->run_time;
	double queued = (double)row->wait_time - (double)last->wait_time;

	double sleeps = (double)row->sleeps - (double)last->sleeps;

	if (last->time && row->time > last->time) {
		if (queued < sleeps * BRIEF_SLEEP &&
		    row->sleeps - last->sleeps > row->preemptions - last->preemptions)
			queued = 0; /* it followed wake-ups */
		thread->slept += (double)(row->time - last->time) - ran - queued;
		tell(listener, span, STATE_RUNNING, ran);
		tell(listener, span, STATE_WAITING, queued);
		span.site = thread->site;
		span.was_seen = thread->was_seen;
		span.is_brief = thread->slept < sleeps * BRIEF_SLEEP;
		tell(listener, span, STATE_ASLEEP, thread->slept);
		thread->slept = MIN(thread->slept, 0.0);
	}
	thread->last = *row;
	thread->was_seen = false;
}

/* Without switches, the scheduler's sums say how the time between two looks was spent. */
static void each_polled_span(const struct recording *recording, struct span_listener *listener)
{
	AUTO_HASHMAP polled_threads threads = {};
	const struct switch_row *rows = recording->switches.items;
	size_t next = 0;

	vec_each (totals, &recording->totals) {
		while (next < recording->switches.count && rows[next].time <= totals->time)
			take_sighting(&threads, &rows[next++]);
		take_totals(hashmap_get(&threads, totals->tid), totals, listener);
	}
}

void each_span(const struct recording *recording, struct span_listener *listener)
{
	if (equal(recording_text(recording, "sched_source"), "proc")) {
		each_polled_span(recording, listener);
		return;
	}

	CLEANUP(states_free) struct states states;

	states_init(&states, false);
	states.listener = listener;
	sink_fact(&states.sink, "end_time", nullptr, recording_number(recording, "end_time"));
	states.sink.take(&states.sink, TABLE_SWITCHES, recording->switches.items,
			 recording->switches.count);
	states_finish(&states);
}
