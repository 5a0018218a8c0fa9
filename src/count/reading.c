// SPDX-License-Identifier: GPL-2.0-or-later
/* Gathers the counts of all sources into one tally. */
#include "count/counters.h"
#include "events/event_names.h"
#include "util/clock.h"

struct count counter_read(const struct counter *counter)
{
	struct count count;

	return read(counter->fd, &count, sizeof(count)) == sizeof(count) ? count : (struct count){};
}

u64 counters_tend(struct counters *counters)
{
	bool polls = counters->accounts && (scope_is_attached(counters->scope) ||
					    (counters->by == BY_THREAD && !counters->follows));
	u64 began = now();

	if (counters->follows)
		stream_drain(&counters->stream, &counters->sink);
	counters_collect_exits(counters);
	/* A thread's figures go when it does, so look often, but for at most a fiftieth of the
	 * time. */
	if (polls)
		accounting_look(&counters->accounting, counters->scope, false);
	if (counters->by == BY_THREAD || polls)
		return began + MAX(5 * MILLISECOND, polls ? 50 * (now() - began) : 0);
	return began + 100 * MILLISECOND;
}

/*
 * A thread's counter for one CPU, or one kind of core, stands still while the thread is elsewhere.
 * Only the time in which none of them ran was lost to multiplexing.
 */
static void read_perf(const struct counters *counters, tally *counts)
{
	AUTO_HASHMAP tally families = {};
	AUTO_FREE struct count *values = allocate(counters->open.count + 1, sizeof(*values));

	for (size_t i = 0; i < counters->open.count; i++) {
		const struct counter *counter = &counters->open.items[i];
		struct count *all =
			&hashmap_get(&families, { counter->tid,
						  counters->events.items[counter->event].family })
				 ->count;

		if (counter->is_total && counters->read_while_running)
			continue;
		values[i] = counter_read(counter);
		all->enabled = MAX(all->enabled, values[i].enabled);
		all->running += values[i].running;
	}
	for (size_t i = 0; i < counters->open.count; i++) {
		const struct counter *counter = &counters->open.items[i];
		const struct counted_event *event = &counters->events.items[counter->event];
		struct count all = hashmap_get(&families, { counter->tid, event->family })->count,
			     own = values[i];

		if (counter->tid != (u32)-1 && all.running)
			own.enabled = (u64)((__uint128_t)own.running *
					    MAX(all.enabled, all.running) / all.running);
		if (!event_may_multiplex(&event->spec))
			own.enabled = own.running;
		tally_add(counts, counters_row(counters, counter->tid, counter->cpu),
			  counter->event, own);
	}
	/* The first thread leaves no record: it has what the others did not count. */
	if (counters->open.count && counters->open.items->is_total && !counters->read_while_running)
		vec_each (cell, &counters->settled) {
			struct cell *total = hashmap_find(
				counts, { counters->scope->launched, cell->key.event });

			if (total)
				total->count = count_less(total->count, cell->count);
		}
}

static void read_other(const struct counters *counters, u32 index, tally *counts)
{
	const struct counted_event *event = &counters->events.items[index];
	u64 elapsed = now() - counters->started;
	u32 first = counters_row(counters, counters->scope->launched,
				 (int)counters->scope->cpus.items[0]);
	enum figure figure = figure_of_event(&event->spec);

	if (event->source == COUNT_BY_ACCOUNTING)
		vec_each (thread, &counters->accounting.threads)
			tally_add(counts, counters->by == BY_THREAD ? thread->key : first, index,
				  (struct count){ .value = thread->latest[figure] -
							   MIN(thread->latest[figure],
							       thread->before[figure]) });
	if (event->source == COUNT_BY_US)
		tally_add(counts, first, index,
			  (struct count){ .value = event->spec.attr.config == TOOL_DURATION
							   ? elapsed
							   : counters->accounting.peak_memory });
	if (counters->by == BY_NOTHING || (!counts->count && first))
		hashmap_get(counts, { first, index });
}

tally counters_read(struct counters *counters, const struct program_end *end)
{
	tally counts = {};

	counters_tend(counters);
	if (end && !scope_is_attached(counters->scope))
		accounting_settle(&counters->accounting, &end->usage);
	else if (counters->accounts)
		accounting_look(&counters->accounting, counters->scope, false);
	read_perf(counters, &counts);
	vec_each (cell, &counters->settled)
		tally_add(&counts, cell->key.row, cell->key.event, cell->count);
	for (u32 i = 0; i < counters->events.count; i++)
		read_other(counters, i, &counts);
	/* Every row has every event, but for our own measurements. */
	for (size_t cell = 0, known = counts.count; cell < known; cell++)
		for (u32 i = 0; i < counters->events.count; i++) {
			enum count_source source = counters->events.items[i].source;

			if (source == COUNT_UNSUPPORTED || source == COUNT_BY_SWITCH_RECORDS)
				hashmap_get(&counts, { counts.items[cell].key.row, i });
		}
	return counts;
}
