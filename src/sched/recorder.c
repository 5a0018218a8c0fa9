// SPDX-License-Identifier: GPL-2.0-or-later
#include "sched/recorder.h"
#include "core/clock.h"
#include "core/event.h"
#include "core/event_names.h"
#include "core/sysfs.h"
#include <sys/ioctl.h>

enum {
	RING_SIZE = 2 << 20,
	LOOKING_SHARE = 40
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
	struct watched_thread *thread = table_find(&recorder->threads, row->tid);

	if (!thread)
		return;
	if (row->change <= SWITCH_WOKEN) {
		thread->asleep = row->change == SWITCH_ASLEEP || row->change == SWITCH_BLOCKED;
		thread->seen = false;
		thread->fresh = true;
	}
	sched_put(recorder, *row);
}

static void take_task(struct sched_recorder *recorder, const struct task_row *task)
{
	struct watched_thread *thread = table_find(&recorder->threads, task->tid);
	struct switch_row row = { .time = task->time, .tid = task->tid, .cpu = UNKNOWN_CPU };

	if (task->change == TASK_EXIT && thread) {
		row.change = SWITCH_EXITED;
		sched_put(recorder, row);
		table_remove(&recorder->threads, thread);
	} else if (!thread && (recorder->started || recorder->from_exec) &&
		   (task->change == TASK_START || task->change == TASK_EXEC)) {
		table_get(&recorder->threads, task->tid)->pid = task->pid;
		row.change = task->change == TASK_START ? SWITCH_BORN : SWITCH_IN;
		sched_put(recorder, row);
	}
}

static void take_row(struct sink *sink, enum table_id table, const void *row, size_t count)
{
	struct sched_recorder *recorder = CONTAINER_OF(sink, struct sched_recorder, sink);

	(void)count;
	if (table == TABLE_SWITCHES)
		take_switch(recorder, row);
	else
		tracker_take(&recorder->session->tracker, table, row);
	if (table == TABLE_TASKS)
		take_task(recorder, row);
}

static void take_point(struct stream_event *event, const struct perf_sample *sample)
{
	const struct traced_point *traced = (struct traced_point *)event;
	struct switch_row rows[2];

	/* The switch records, which cost less, tell who runs next. */
	sched_point_rows(&traced->point, sample, rows);
	take_switch(traced->recorder, rows);
}

static bool trace(struct sched_recorder *recorder, const char *directory,
		  enum sched_point_kind kind, struct error *error)
{
	struct traced_point *traced = &recorder->points[kind];
	AUTO_FREE char *path = format("%s/sched/%s/format", directory, sched_point_names[kind]),
		       *text = text_read_file(path, 1 << 16, error);

	if (!text)
		return false;
	*traced = (struct traced_point){ .event.deliver = take_point,
					 .point = sched_point_parse(kind, text, strlen(text)),
					 .recorder = recorder };

	/* A wake-up happens in the waker, which may be anyone, so these are taken on whole CPUs. */
	struct stream_request request = { event_attr(PERF_TYPE_TRACEPOINT, traced->point.id),
					  .whole_cpus = true };

	request.attr.exclude_kernel = 0;
	request.attr.sample_period = 1;
	/* Without the period, each nanosecond of a delay would be a sample. */
	request.attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD;
	if (!stream_add(&recorder->stream, &traced->event, &request, error))
		return false;
	vec_each (opened, &traced->event.fds)
		if (kind == POINT_SWITCH)
			ioctl(opened->fd, PERF_EVENT_IOC_SET_FILTER, "prev_state & 2");
	return true;
}

static bool open_tracepoints(struct sched_recorder *recorder, enum sched_source source,
			     struct error *error)
{
	if (source == SOURCE_STAT && sysfs_number(0, "/proc/sys/kernel/sched_schedstats") != 1)
		return fail(
			error,
			"the sched_stat tracepoints need CONFIG_SCHEDSTATS and `sudo sysctl kernel.sched_schedstats=1`");
	AUTO_FREE char *directory = tracepoint_directory("");

	if (!directory)
		return fail(error, "tracepoints need root");
	bool opened = trace(recorder, directory, POINT_WAKING, error) &&
		      (source == SOURCE_SWITCH
			       ? trace(recorder, directory, POINT_SWITCH, error)
			       : trace(recorder, directory, POINT_STAT_SLEEP, error) &&
					 trace(recorder, directory, POINT_STAT_BLOCKED, error) &&
					 trace(recorder, directory, POINT_STAT_IOWAIT, error));

	for (int i = 0; i < POINT_COUNT; i++)
		if (!opened)
			stream_remove(&recorder->stream, &recorder->points[i].event);
		else if (recorder->from_exec)
			stream_enable(&recorder->points[i].event, true);
	return opened;
}

static bool open_source(struct sched_recorder *recorder, struct error *error)
{
	const struct scope *scope = recorder->session->scope;
	enum sched_source *source = &recorder->options.source;
	bool any = *source == SOURCE_BEST;

	if (*source == SOURCE_PROC)
		return true;
	if (!stream_open(&recorder->stream, scope, RING_SIZE, error) ||
	    !stream_add_switches(&recorder->stream, &recorder->switches, recorder->from_exec,
				 error)) {
		stream_close_event(&recorder->switches);
		stream_close(&recorder->stream);
		*source = SOURCE_PROC;
		return any;
	}
	recorder->backend.wake_fd = recorder->stream.wake_fd;
	for (*source = any ? SOURCE_STAT : *source; *source < SOURCE_RECORDS; ++*source)
		if (open_tracepoints(recorder, *source, error))
			return true;
		else if (!any)
			return false;
	return true;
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

static void look(struct sched_recorder *recorder, u64 time, u64 interval)
{
	vec_each (thread, &recorder->threads) {
		if (thread->asleep && !thread->seen && !recorder->options.no_stacks)
			sched_look_at(recorder, thread, interval);
		/* Switch records do not show wake-ups, so the wait after one is taken from /proc.
		 */
		if (recorder->options.source == SOURCE_RECORDS && thread->fresh &&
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

	if (recorder->options.source != SOURCE_PROC) {
		stream_drain(&recorder->stream, &recorder->sink);
		stream_close_event(&recorder->switches);
		for (int i = 0; i < POINT_COUNT; i++)
			stream_close_event(&recorder->points[i].event);
		stream_close(&recorder->stream);
	}
	vec_each (thread, &recorder->threads)
		if (recorder->options.source >= SOURCE_RECORDS)
			sched_put_totals(recorder, thread);
	if (recorder->denied)
		sink_fact(
			out, "note",
			"Some stacks could not be read. That takes the right to trace the process: run as root, or let memc2c start it.",
			0);
	table_free(&recorder->threads);
	table_free(&recorder->sites);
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
	session->tracker.describes = scope_is_attached(session->scope);
	if (!open_source(recorder, error)) {
		close_recorder(&recorder->backend);
		return NULL;
	}
	sink_fact(&session->writer.sink, "sched_source",
		  sched_source_names[recorder->options.source], recorder->options.source);
	return &recorder->backend;
}
