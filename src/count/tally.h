// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts, by event and by whatever they are broken down by. */
#pragma once

#include "events/event_spec.h"
#include "util/hashmap.h"

enum breakdown_by {
	BY_NOTHING,
	BY_THREAD,
	BY_CPU,
	BY_CORE,
	BY_SOCKET,
	BY_NODE
};

struct count {
	u64 value;
	u64 enabled, running; /* nanoseconds; they differ when the event had to share a counter */
};

struct cell {
	struct {
		u32 row, event; /* a row is a thread's id, a group's first CPU, or 0 */
	} key;
	struct count count;
};

typedef HASHMAP(struct cell) tally;

static inline struct count count_less(struct count a, struct count b)
{
	return (struct count){ a.value - MIN(a.value, b.value),
			       a.enabled - MIN(a.enabled, b.enabled),
			       a.running - MIN(a.running, b.running) };
}

static inline void tally_add(tally *counts, u32 row, u32 event, struct count more)
{
	struct count *sum = &hashmap_get(counts, { row, event })->count;

	*sum = (struct count){ sum->value + more.value, sum->enabled + more.enabled,
			       sum->running + more.running };
}

/* Gives what `current` adds to `earlier`, in order of row and event, and brings `earlier` up to
 * date. */
tally tally_advance(tally *earlier, const tally *current);
/* In the event's unit, and scaled up for the time that it was not running. NAN if it never ran. */
double count_estimate(struct count count, const struct event_spec *spec);
/* Whether the event has this type and config, on whichever kind of core. */
bool event_is(const struct event_spec *spec, u32 type, u64 config);
bool event_is_clock(const struct event_spec *spec);
/* Whether it may have to take turns on a counter. */
bool event_may_multiplex(const struct event_spec *spec);
