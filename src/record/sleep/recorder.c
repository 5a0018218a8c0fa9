// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sleep/recorder.h"
#include "os/sysfs.h"
#include "util/clock.h"

enum {
	RING_SIZE = 2 << 20,
	LOOKING_SHARE = 40,
	/* Past this many rows in a period, wake-ups are traced only in one period of so many. */
	BUSY_PERIOD_ROWS = 2000,
	WAKEUP_SHARE = 32
};
#define LOOK_INTERVAL (2 * MILLISECOND)
#define TOTALS_INTERVAL (20 * MILLISECOND)

const char *const sched_source_names[] = { "sched_stat", "sched_switch", "switch-records", "proc",
					   NULL };

void sched_put(struct sched_recorder *recorder, struct switch_row row)
{
	row.time = recorder->latest = MAX(row.time, recorder->latest);
	sink_put(&recorder->session->writer.sink, TABLE_SWITCHES, &row);
}

static void take_switch(struct sched_recorder *recorder, const struct switch_row *row)
{
	struct watched_thread *thread = hashmap_find(&recorder->threads, row->tid);

	if (!thread)
		return;
	if (row->change <= SWITCH_WOKEN) {
		thread->asleep = row->change == SWITCH_ASLEEP || row->change == SWITCH_BLOCKED;
		if (row->change != SWITCH_WOKEN)
			thread->on_cpu = row->change == SWITCH_IN;
		thread->seen = false;
		thread->fresh = true;
		thread->stirred++;
		recorder->period_rows++;
	}
	sched_put(recorder, *row);
}

/*
 * The tracepoint fires in the thread that leaves the CPU, and some kernels give no events for
 * certain threads. A switch record comes from the thread that arrives, so it fills that gap.
 */
static void take_switch_record(struct sched_recorder *recorder, const struct switch_row *row)
{
	const struct watched_thread *thread = hashmap_find(&recorder->threads, row->tid);

	if (recorder->options.source == SOURCE_RECORDS ||
	    (thread && !thread->on_cpu && row->change == SWITCH_IN))
		take_switch(recorder, row);
}

static void take_task(struct sched_recorder *recorder, const struct task_row *task)
{
	struct watched_thread *thread = hashmap_find(&recorder->threads, task->tid);
	struct switch_row row = { .time = task->time, .tid = task->tid, .cpu = UNKNOWN_CPU };

	if (task->change == TASK_EXIT && thread) {
		row.change = SWITCH_EXITED;
		sched_put(recorder, row);
		hashmap_remove(&recorder->threads, thread);
	} else if (!thread && (recorder->started || recorder->from_exec) &&
		   (task->change == TASK_START || task->change == TASK_EXEC)) {
		hashmap_get(&recorder->threads, task->tid)->pid = task->pid;
		row.change = task->change == TASK_START ? SWITCH_BORN : SWITCH_IN;
		sched_put(recorder, row);
	}
}

/* Events on whole CPUs tell of everyone, and other people's programs do not belong in the file. */
static bool is_ours(struct sched_recorder *recorder, enum table_id table, const void *row)
{
	const struct scope *scope = recorder->session->scope;
	const struct task_row *task = row;

	if (!recorder->everywhere.whole_cpus || scope->whole_cpus ||
	    (table != TABLE_TASKS && table != TABLE_MAPPINGS))
		return true;
	if (table == TABLE_MAPPINGS)
		return hashmap_find(&recorder->processes, ((const struct mapping *)row)->pid);
	if (task->change == TASK_START && hashmap_find(&recorder->processes, task->parent_pid))
		return hashmap_get(&recorder->processes, task->pid);

	__auto_type process = hashmap_find(&recorder->processes, task->pid);

	if (process && task->change == TASK_START) /* a stranger has been given the same id */
		hashmap_remove(&recorder->processes, process);
	return process && task->change != TASK_START;
}

static void take_row(struct sink *sink, enum table_id table, const void *row, size_t count)
{
	struct sched_recorder *recorder = CONTAINER_OF(sink, struct sched_recorder, sink);

	(void)count;
	if (!is_ours(recorder, table, row))
		return;
	if (table == TABLE_SWITCHES)
		take_switch_record(recorder, row);
	else
		tracker_take(&recorder->session->tracker, table, row);
	if (table == TABLE_TASKS)
		take_task(recorder, row);
}

static void take_point(struct stream_event *event, const struct perf_sample *sample)
{
	const struct traced_point *traced = (struct traced_point *)event;
	struct sched_recorder *recorder = traced->owner;
	struct switch_row rows[2];

	for (size_t i = 0, count = sched_point_rows(&traced->point, sample, rows); i < count; i++) {
		/* That source will say whether it was for I/O. */
		if (rows[i].change == SWITCH_BLOCKED && recorder->options.source == SOURCE_STAT)
			rows[i].change = SWITCH_ASLEEP;
		take_switch(recorder, &rows[i]);
	}
}

static bool open_tracepoints(struct sched_recorder *recorder, enum sched_source source,
			     struct error *error)
{
	static const enum sched_point_kind kinds[] = { POINT_WAKING, POINT_SWITCH, POINT_STAT_SLEEP,
						       POINT_STAT_BLOCKED, POINT_STAT_IOWAIT };

	for (size_t i = 0;
	     i < ARRAY_SIZE(kinds) && (source == SOURCE_STAT || kinds[i] < POINT_STAT_SLEEP); i++) {
		struct traced_point *traced = &recorder->points[kinds[i]];

		*traced = (struct traced_point){ .event.deliver = take_point, .owner = recorder };
		if (!trace_point(&recorder->stream, traced, kinds[i], recorder->from_exec, error))
			return false;
	}
	return true;
}

static void close_stream(struct sched_recorder *recorder)
{
	stream_close_event(&recorder->switches);
	for (int i = 0; i < POINT_COUNT; i++)
		stream_close_event(&recorder->points[i].event);
	if (recorder->backend.wake_fd >= 0)
		stream_close(&recorder->stream);
	recorder->backend.wake_fd = -1;
}

static bool open_source(struct sched_recorder *recorder, enum sched_source source,
			struct error *error)
{
	const struct scope *scope = recorder->session->scope;
	bool traces = source < SOURCE_RECORDS;

	recorder->options.source = source;
	recorder->everywhere =
		(struct scope){ .root = scope->root, .cpus = scope->cpus, .whole_cpus = traces };
	if (source == SOURCE_PROC)
		return true;
	if (source == SOURCE_STAT && sysfs_number(0, "/proc/sys/kernel/sched_schedstats") != 1)
		return fail(
			error,
			"the sched_stat tracepoints need CONFIG_SCHEDSTATS and `sudo sysctl kernel.sched_schedstats=1`");
	bool opened = stream_open(&recorder->stream, traces ? &recorder->everywhere : scope,
				  RING_SIZE, error) &&
		      (!traces || open_tracepoints(recorder, source, error)) &&
		      stream_add_switches(&recorder->stream, &recorder->switches,
					  recorder->from_exec, error);

	recorder->backend.wake_fd = recorder->stream.wake_fd;
	if (!opened)
		close_stream(recorder);
	return opened;
}

static void start(struct backend *backend)
{
	struct sched_recorder *recorder = (struct sched_recorder *)backend;

	if (recorder->options.source != SOURCE_PROC && !recorder->from_exec) {
		stream_drain(&recorder->stream, &recorder->sink);
		stream_enable(&recorder->switches, true);
		for (int i = 0; i < POINT_COUNT; i++)
			stream_enable(&recorder->points[i].event, true);
	}
	if (recorder->options.source == SOURCE_PROC || !recorder->from_exec)
		sched_poll(recorder, true);
	recorder->started = true;
}

static bool misses_wakeups(const struct sched_recorder *recorder)
{
	return recorder->wakeups_sampled || recorder->options.source >= SOURCE_RECORDS;
}

/* Each tracepoint costs a switch-heavy program about the same, so leaving these out halves the
 * cost. */
static void pace_wakeups(struct sched_recorder *recorder, u64 time)
{
	static const enum sched_point_kind paced[] = { POINT_WAKING, POINT_STAT_SLEEP,
						       POINT_STAT_BLOCKED };

	if (time - recorder->period_start < TOTALS_INTERVAL)
		return;
	bool paused = recorder->period_rows * TOTALS_INTERVAL / (time - recorder->period_start) >
			      BUSY_PERIOD_ROWS &&
		      ++recorder->periods % WAKEUP_SHARE;

	for (size_t i = 0; paused != recorder->wakeups_paused && i < ARRAY_SIZE(paced); i++)
		stream_enable(&recorder->points[paced[i]].event, !paused);
	/* Among so many switches, the few gaps that these would fill are short. */
	if (paused != recorder->wakeups_paused)
		stream_enable(&recorder->switches, !paused);
	if (paused && !recorder->wakeups_sampled)
		sink_fact(
			&recorder->session->writer.sink, "note",
			"The threads switched so often that only some wake-ups were traced. Wakers, delays and waiting time are estimated from that sample.",
			0);
	recorder->wakeups_sampled |= recorder->wakeups_paused = paused;
	recorder->period_start = time;
	recorder->period_rows = 0;
}

static void look(struct sched_recorder *recorder, u64 time, u64 interval)
{
	vec_each (thread, &recorder->threads) {
		/* One that switches often may have fallen asleep since its last record. */
		if ((thread->asleep || thread->stirred) && !thread->seen &&
		    !recorder->options.no_stacks)
			sched_look_at(recorder, thread, interval);
		thread->stirred = 0;
		/* Where wake-ups are not traced, the wait after one is taken from /proc. */
		if (misses_wakeups(recorder) && thread->fresh &&
		    time - thread->totals_read >= TOTALS_INTERVAL)
			sched_put_totals(recorder, thread);
	}
}

static u64 turn(struct backend *backend)
{
	struct sched_recorder *recorder = (struct sched_recorder *)backend;
	enum sched_source source = recorder->options.source;

	if (source != SOURCE_PROC)
		stream_drain(&recorder->stream, &recorder->sink);
	u64 time = now(), spent = clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (!recorder->started)
		return time + TOTALS_INTERVAL;
	if (source < SOURCE_RECORDS)
		pace_wakeups(recorder, time);
	if (time < recorder->next_look)
		return recorder->next_look;
	if (source == SOURCE_PROC)
		sched_poll(recorder, false);
	else
		look(recorder, time, time - (recorder->last_poll ?: recorder->session->began));
	recorder->last_poll = time;
	if (time - recorder->trimmed > SECOND) {
		modules_trim(&recorder->session->tracker.modules);
		recorder->trimmed = time;
	}
	/* The lesser of two, because the first sight of a file costs far more than later ones. */
	u64 earlier = recorder->last_cost;

	recorder->last_cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - spent;
	spent = MIN(earlier, recorder->last_cost);

	/* At random moments, or a program with a steady beat would always be caught at one place.
	 */
	u64 mean = recorder->options.no_stacks && source != SOURCE_PROC
			   ? TOTALS_INTERVAL
			   : MAX(LOOK_INTERVAL,
				 MIN(LOOKING_SHARE * spent, TOTALS_INTERVAL + 4 * spent));

	return recorder->next_look = time + mean / 2 + rand_r(&recorder->seed) % mean;
}

static void close_recorder(struct backend *backend)
{
	struct sched_recorder *recorder = (struct sched_recorder *)backend;
	struct sink *out = &recorder->session->writer.sink;

	if (recorder->backend.wake_fd >= 0)
		stream_drain(&recorder->stream, &recorder->sink);
	close_stream(recorder);
	hashmap_free(&recorder->processes);
	vec_each (thread, &recorder->threads)
		if (misses_wakeups(recorder))
			sched_put_totals(recorder, thread);
	if (recorder->denied)
		sink_fact(
			out, "note",
			"Some stacks could not be read. That takes the right to trace the process: run as root, or let memc2c start it.",
			0);
	hashmap_free(&recorder->threads);
	hashmap_free(&recorder->sites);
	free(recorder);
}

struct backend *sched_recorder_open(const struct sched_options *options, struct session *session,
				    struct error *error)
{
	struct sched_recorder *recorder = NEW(struct sched_recorder);

	*recorder = (struct sched_recorder){ .backend = { -1, start, turn, close_recorder },
					     .session = session,
					     .options = *options,
					     .sink = { take_row },
					     .from_exec = !scope_is_attached(session->scope) &&
							  !session->options.delay };
	session->tracker.describes = !recorder->from_exec;
	if (recorder->from_exec)
		hashmap_get(&recorder->processes, session->scope->launched);
	for (enum sched_source source = options->source % SOURCE_BEST;
	     !open_source(recorder, source, error); source++) {
		if (options->source == SOURCE_BEST)
			continue;
		close_recorder(&recorder->backend);
		return NULL;
	}
	sink_fact(&session->writer.sink, "sched_source",
		  sched_source_names[recorder->options.source], recorder->options.source);
	return &recorder->backend;
}
