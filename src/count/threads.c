// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the counted threads: their names, their switches, and the counts that they leave. */
#include "count/counters.h"
#include "util/cursor.h"

static void take_switch(struct counters *counters, const struct switch_row *row)
{
	struct counted_thread *thread = hashmap_get(&counters->threads, row->tid);
	bool moved = thread->cpu && thread->cpu != row->cpu + 1;

	thread->cpu = row->cpu + 1;
	for (u32 i = 0; i < counters->events.count; i++) {
		const struct counted_event *event = &counters->events.items[i];
		bool counts_moves = event->spec.attr.config == PERF_COUNT_SW_CPU_MIGRATIONS;
		bool happened = counts_moves ? moved : row->change != SWITCH_IN;

		if (event->source == COUNT_BY_SWITCH_RECORDS && happened)
			tally_add(&counters->settled, counters_row(counters, row->tid, row->cpu), i,
				  (struct count){ .value = 1 });
	}
}

void counters_take_delay(struct stream_event *event, const struct perf_sample *sample)
{
	const struct traced_point *traced = (struct traced_point *)event;
	struct counters *counters = traced->owner;
	struct switch_row rows[2];

	sched_point_rows(&traced->point, sample, rows);
	if (!counters->started || sample->time < counters->started ||
	    !hashmap_find(&counters->threads, rows->tid))
		return;
	for (u32 i = 0; i < counters->events.count; i++)
		if (counters->events.items[i].source == COUNT_BY_DELAYS &&
		    counters->events.items[i].delay == traced->point.kind)
			tally_add(&counters->settled,
				  counters_row(counters, rows->tid, sample->cpu), i,
				  (struct count){ .value = rows->detail });
}

/* Closes a thread's own counters. They are kept as its result unless its exit record will do
 * better. */
static void retire(struct counters *counters, u32 tid)
{
	size_t kept = 0;
	bool leaves_record =
		!scope_is_attached(counters->scope) && tid != (u32)counters->scope->launched;

	vec_each (counter, &counters->open) {
		if (counter->tid != tid || counter->is_total) {
			counters->open.items[kept++] = *counter;
			continue;
		}
		if (!leaves_record)
			tally_add(&counters->settled, tid, counter->event, counter_read(counter));
		close(counter->fd);
	}
	counters->open.count = kept;
}

static void take_task(struct counters *counters, const struct task_row *task)
{
	struct counted_thread *thread = hashmap_get(&counters->threads, task->tid);

	thread_names_update(&counters->names, task);
	if (task->change == TASK_EXIT) {
		thread->alive = false;
		if (counters->by == BY_THREAD && task->tid != (u32)counters->scope->launched)
			retire(counters, task->tid);
		return;
	}
	if (task->change != TASK_START)
		return;
	thread->alive = true;
	thread->cpu = 0;
	if (counters->by == BY_THREAD && !counters->no_inherit &&
	    (counters->read_while_running || scope_is_attached(counters->scope)))
		counters->lost |= !counters_add_thread(counters, task->tid, counters->started);
}

void counters_take_thread_row(struct sink *sink, enum table_id table, const void *row,
			      [[maybe_unused]] size_t count)
{
	struct counters *counters = CONTAINER_OF(sink, struct counters, sink);

	if (table == TABLE_SWITCHES)
		take_switch(counters, row);
	else if (table == TABLE_TASKS)
		take_task(counters, row);
	counters->lost |= table == TABLE_LOSSES;
}

struct exit_reader {
	struct counters *counters;
	const struct counter *counter;
	bool is_clock;
};

static void add_time_on_cpu(struct counters *counters, u32 tid, int cpu, u64 time)
{
	vec_each (counter, &counters->open)
		if (counter->is_total && counter->cpu == cpu &&
		    event_may_multiplex(&counters->events.items[counter->event].spec))
			tally_add(&counters->settled, tid, counter->event,
				  (struct count){ .enabled = time });
}

/*
 * A record's enabled time is of no use: when the kernel swaps two threads' counters, one of them
 * takes over the other's time on other CPUs. The clocks' running time stands in for it.
 */
static void take_exit(void *context, const struct perf_event_header *record)
{
	const struct exit_reader *reader = context;
	struct counters *counters = reader->counters;
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	u32 tid = cursor_u64(&in) >> 32, event = reader->counter->event;
	struct count count;

	counters->lost |= record->type == PERF_RECORD_LOST;
	if (record->type != PERF_RECORD_READ)
		return;
	count.value = cursor_u64(&in);
	cursor_u64(&in);
	count.running = cursor_u64(&in);
	if (reader->is_clock) {
		add_time_on_cpu(counters, tid, reader->counter->cpu, count.running);
		return;
	}
	count.enabled =
		event_may_multiplex(&counters->events.items[event].spec) ? 0 : count.running;
	if (counters->read_while_running)
		retire(counters, tid);
	tally_add(&counters->settled, tid, event, count);
}

void counters_collect_exits(struct counters *counters)
{
	vec_each (clock, &counters->clocks)
		ring_drain(&clock->exits, take_exit,
			   &(struct exit_reader){ counters, clock, true });
	/* These come first among the counters, so retiring others does not move them. */
	for (size_t i = 0; i < counters->open.count && counters->open.items[i].is_total; i++) {
		struct counter *counter = &counters->open.items[i];

		ring_drain(&counter->exits, take_exit,
			   &(struct exit_reader){ counters, counter, false });
	}
}

const char *counters_label(struct counters *counters, u32 row)
{
	const struct accounted_thread *accounted = hashmap_find(&counters->accounting.threads, row);
	bool has_strays = false;

	if (counters->by != BY_THREAD)
		return counters->by == BY_NOTHING ? "" : hashmap_get(&counters->groups, row)->label;
	if (!row)
		return "others-0";
	/* What outlives the command cannot be told from its first thread. */
	if (row == (u32)counters->scope->launched && !counters->read_while_running &&
	    !scope_is_attached(counters->scope))
		vec_each (other, &counters->threads)
			has_strays |= other->alive;
	AUTO_FREE char *name = text_printable(accounted && !counters->follows
						      ? accounted->name
						      : thread_names_get(&counters->names, row));

	return pool_format(&counters->strings, "%s%s-%u", name, has_strays ? "+others" : "", row);
}
