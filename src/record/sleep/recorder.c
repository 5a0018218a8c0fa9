// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sleep/recorder.h"
#include "os/sysfs.h"
#include "record/sleep/closer.h"
#include "util/clock.h"

enum {
	RING_SIZE = 2 << 20,
	MIN_RING_SIZE = 128 << 10,
	LOOKING_SHARE = 40,
	/* Past this many arrivals and departures in a period, wake-ups are traced only in one
	 * period of so many. */
	BUSY_PERIOD_ROWS = 800,
	WAKEUP_SHARE = 32
};
#define LOOK_INTERVAL (2 * MILLISECOND)
#define TOTALS_INTERVAL (20 * MILLISECOND)

const char *const sched_source_names[] = { "sched_stat", "sched_switch", "switch-records", "proc",
					   nullptr };

void sched_put(struct sched_recorder *recorder, struct switch_row row)
{
	row.time = recorder->latest = MAX(row.time, recorder->latest);
	sink_put(recorder->session->live.out, TABLE_SWITCHES, &row);
}

static void take_switch(struct sched_recorder *recorder, const struct switch_row *row)
{
	struct scheduled_thread *thread = hashmap_find(&recorder->threads, row->tid);

	if (!thread)
		return;
	if (row->change <= SWITCH_WOKEN) {
		thread->asleep = row->change == SWITCH_ASLEEP || row->change == SWITCH_BLOCKED;
		/* Were wake-ups counted, pausing them would make a busy period look calm. */
		if (row->change != SWITCH_WOKEN) {
			thread->on_cpu = row->change == SWITCH_IN;
			recorder->period_rows++;
		}
		thread->seen = false;
		thread->totals_are_stale = true;
		thread->recent_switches++;
	}
	sched_put(recorder, *row);
}

/*
 * The tracepoint fires in the thread that leaves the CPU, and some kernels give no events for
 * certain threads. A switch record comes from the thread that arrives, so it fills that gap.
 */
static void take_switch_record(struct sched_recorder *recorder, const struct switch_row *row)
{
	const struct scheduled_thread *thread = hashmap_find(&recorder->threads, row->tid);

	if (recorder->options.source == SOURCE_RECORDS ||
	    (thread && !thread->on_cpu && row->change == SWITCH_IN))
		take_switch(recorder, row);
}

static void take_task(struct sched_recorder *recorder, const struct task_row *task)
{
	struct scheduled_thread *thread = hashmap_find(&recorder->threads, task->tid);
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

	auto process = hashmap_find(&recorder->processes, task->pid);

	if (process && task->change == TASK_START) /* a stranger has been given the same id */
		hashmap_remove(&recorder->processes, process);
	return process && task->change != TASK_START;
}

/* A tracer that polls knows only of the threads that it has sampled, so it needs our names. */
static void add_name(struct live_state *live, const struct task_row *task)
{
	const char *name = task->name;

	if (task->change == TASK_START)
		name = thread_names_get(&live->names, task->parent_tid);
	if (task->change == TASK_EXIT)
		thread_names_forget(&live->names, task->tid);
	else
		live_name_thread(live, task->pid, task->tid, name, task->time);
}

static void pass_on(struct sched_recorder *recorder, enum table_id table, const void *row)
{
	struct live_state *live = &recorder->session->live;

	if (recorder->is_first) {
		live_take(live, table, row);
	} else if (table == TABLE_TASKS && live->poller) {
		add_name(live, row);
	} else if (table == TABLE_LOSSES) {
		struct loss loss = *(const struct loss *)row;

		loss.kind = LOSS_SWITCHES;
		sink_put(live->out, table, &loss);
	}
}

static void take_row(struct sink *sink, enum table_id table, const void *row,
		     [[maybe_unused]] size_t count)
{
	struct sched_recorder *recorder = CONTAINER_OF(sink, struct sched_recorder, sink);

	if (!is_ours(recorder, table, row))
		return;
	if (table == TABLE_SWITCHES)
		take_switch_record(recorder, row);
	else
		pass_on(recorder, table, row);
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

/* Returns the descriptor that lets the closer end, or -1. */
static int leave_tracepoints_to_closer(const struct sched_recorder *recorder)
{
	int fds[POINT_COUNT];
	size_t count = 0;

	for (int i = 0; i < POINT_COUNT; i++) {
		const struct stream_event *event = &recorder->points[i].event;

		stream_enable(event, false);
		if (event->fds.count)
			fds[count++] = event->fds.items->fd;
	}
	return start_last_closer(fds, count);
}

static void close_stream(struct sched_recorder *recorder)
{
	int closer = leave_tracepoints_to_closer(recorder);

	stream_close_event(&recorder->switches);
	for (int i = 0; i < POINT_COUNT; i++)
		stream_close_event(&recorder->points[i].event);
	if (recorder->backend.wake_fd >= 0)
		stream_close(&recorder->stream);
	recorder->backend.wake_fd = -1;
	close_at(&closer);
}

/* Beside another backend, leaves half of the memory that we may lock to its probes. */
static size_t ring_size(const struct sched_recorder *recorder)
{
	size_t size = RING_SIZE, cpus = recorder->session->scope->cpus.count;
	struct rlimit limit;

	if (recorder->is_first)
		return size;
	getrlimit(RLIMIT_MEMLOCK, &limit);
	while (size > MIN_RING_SIZE && size * cpus > limit.rlim_cur / 2)
		size /= 2;
	return size;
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
				  ring_size(recorder), error) &&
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

	u64 rows = recorder->period_rows * TOTALS_INTERVAL / (time - recorder->period_start);
	bool paused = false;

	if (rows > BUSY_PERIOD_ROWS)
		paused = ++recorder->periods % WAKEUP_SHARE != 0;
	for (size_t i = 0; paused != recorder->wakeups_paused && i < ARRAY_SIZE(paced); i++)
		stream_enable(&recorder->points[paced[i]].event, !paused);
	/* Among so many switches, the few gaps that these would fill are short. */
	if (paused != recorder->wakeups_paused)
		stream_enable(&recorder->switches, !paused);
	if (paused && !recorder->wakeups_sampled)
		sink_fact(
			recorder->session->live.out, "note",
			"The threads switched so often that only some wake-ups were traced. Wakers, delays and waiting time are estimated from that sample.",
			0);
	recorder->wakeups_paused = paused;
	recorder->wakeups_sampled |= paused;
	recorder->period_start = time;
	recorder->period_rows = 0;
}

static void look(struct sched_recorder *recorder, u64 time, u64 interval)
{
	vec_each (thread, &recorder->threads) {
		/* One that switches often may have fallen asleep since its last record. */
		if ((thread->asleep || thread->recent_switches) && !thread->seen &&
		    !recorder->options.no_stacks)
			sched_look_at(recorder, thread, interval);
		thread->recent_switches = 0;
		/* Where wake-ups are not traced, the wait after one is taken from /proc. */
		if (misses_wakeups(recorder) && thread->totals_are_stale &&
		    time - thread->totals_read >= TOTALS_INTERVAL)
			sched_put_totals(recorder, thread);
	}
}

static u64 time_to_next_look(struct sched_recorder *recorder, u64 cost_of_this_look)
{
	/* The lesser of two, because the first sight of a file costs far more than later ones. */
	u64 cost = MIN(recorder->last_cost, cost_of_this_look);
	u64 mean = MAX(LOOK_INTERVAL, MIN(LOOKING_SHARE * cost, TOTALS_INTERVAL + 4 * cost));

	recorder->last_cost = cost_of_this_look;
	if (recorder->options.no_stacks && recorder->options.source != SOURCE_PROC)
		mean = TOTALS_INTERVAL;
	/* At random, or a program with a steady beat would always be caught at one place. */
	return mean / 2 + rand_r(&recorder->seed) % mean;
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
		modules_trim(&recorder->session->live.modules);
		recorder->trimmed = time;
	}
	recorder->next_look =
		time + time_to_next_look(recorder, clock_read(CLOCK_THREAD_CPUTIME_ID) - spent);
	return recorder->next_look;
}

static void close_recorder(struct backend *backend)
{
	struct sched_recorder *recorder = (struct sched_recorder *)backend;
	struct sink *out = recorder->session->live.out;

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
	if (recorder->is_first)
		recorder->session->live.poller = nullptr;
	poller_free(&recorder->poller);
	free(recorder);
}

static bool open_wanted_source(struct sched_recorder *recorder, enum sched_source wanted,
			       struct error *error)
{
	if (wanted != SOURCE_BEST)
		return open_source(recorder, wanted, error);
	for (enum sched_source source = 0; source < SOURCE_BEST; source++)
		if (open_source(recorder, source, error))
			return true;
	return false;
}

static struct backend *open_recorder(const void *context, struct session *session,
				     struct error *error)
{
	const struct sched_options *options = context;
	struct sched_recorder *recorder = NEW(struct sched_recorder);
	struct live_state *live = &session->live;

	*recorder = (struct sched_recorder){
		.backend = { .wake_fd = -1, .start = start, .turn = turn, .close = close_recorder },
		.session = session,
		.options = *options,
		.is_first = !session->backend_count,
		.poller.ignores_sanitizers = true,
		.sink = { take_row },
		.from_exec = !scope_is_attached(session->scope) && !session->options.delay,
	};
	if (recorder->from_exec)
		hashmap_get(&recorder->processes, session->scope->launched);
	if (!open_wanted_source(recorder, options->source, error)) {
		close_recorder(&recorder->backend);
		return nullptr;
	}

	enum sched_source source = recorder->options.source;

	if (recorder->is_first && source == SOURCE_PROC)
		live->poller = &recorder->poller;
	else if (recorder->is_first)
		live->describes = !recorder->from_exec;
	sink_fact(live->out, "sched_source", sched_source_names[source], source);
	return &recorder->backend;
}

struct backend_request sleep_backend(const struct sched_options *options)
{
	return (struct backend_request){ open_recorder, options };
}
