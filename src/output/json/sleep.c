// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/sleep.h"

#include "output/json/report.h"
#include "util/clock.h"

static json_t *wakers_json(const struct thread_times *thread)
{
	json_t *wakers = json_array();

	vec_each (sum, &thread->wakers)
		json_array_append_new(
			wakers,
			json_pack("{so sI sI}", "tid",
				  sum->key == EXITING_WAKER ? json_null() : json_integer(sum->key),
				  "wakeups", (json_int_t)sum->count, "ns", (json_int_t)sum->time));
	return wakers;
}

static json_t *thread_json(const struct sleep_report *report, const struct thread_times *thread)
{
	static const char *const keys[STATE_COUNT] = { "run_ns", "sleep_ns", "blocked_ns",
						       "wait_ns" };
	json_t *object =
		json_pack("{ss sI sI}", "comm", thread_name(&report->all_threads, thread->tid),
			  "tid", (json_int_t)thread->tid, "pid", (json_int_t)thread->pid);

	for (int state = 0; state < STATE_COUNT; state++)
		SET_NUMBER(object, keys[state], thread->time[state]);
	SET_NUMBER(object, "lifetime_ns", thread->lifetime);
	SET_NUMBER(object, "switches", thread->switches);
	SET_NUMBER(object, "preemptions", thread->preemptions);
	if (report->has_delays) {
		SET_NUMBER(object, "migrations", thread->migrations);
		SET_NUMBER(object, "node_migrations", thread->node_migrations);
		SET_NUMBER(object, "mean_delay_ns", thread->mean_delay);
		SET_NUMBER(object, "p99_delay_ns", thread->p99_delay);
		SET_NUMBER(object, "max_delay_ns", thread->worst_delay);
	}
	SET(object, "wakers", wakers_json(thread));
	return object;
}

static json_t *times_json(const sleeper_map *threads)
{
	json_t *list = json_array();

	vec_each (thread, threads)
		json_array_append_new(list, json_pack("{sI sI}", "tid", (json_int_t)thread->key,
						      "ns", (json_int_t)whole_time(thread->time)));
	return list;
}

static json_t *locks_json(const struct sleep_report *report)
{
	json_t *list = json_array();

	vec_each (lock, &report->locks) {
		json_t *object = json_pack("{ss}", "name", lock->name);

		SET_NUMBER(object, "ns", whole_time(lock->time));
		SET(object, "waiters", times_json(&lock->waiters));
		SET(object, "holders", times_json(&lock->holders));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *sleep_json(const struct sleep *sleep)
{
	static const char *const kinds[WAIT_KINDS] = {
		[WAIT_UNKNOWN] = "",	  [WAIT_LOCK] = "lock",	  [WAIT_BARRIER] = "barrier",
		[WAIT_KERNEL] = "kernel", [WAIT_IO] = "io",	  [WAIT_WORK] = "work",
		[WAIT_EVENTS] = "events", [WAIT_TIMER] = "timer", [WAIT_JOIN] = "join",
	};
	json_t *stack = json_array(), *frames = json_array(), *threads = json_array();

	vec_each (frame, &sleep->frames) {
		json_array_append_new(stack, json_string(frame->function));
		json_array_append_new(frames, json_pack("{so sI}", "file", json_text(frame->file),
							"line", (json_int_t)frame->line));
	}
	vec_each (sleeper, &sleep->threads)
		json_array_append_new(threads, json_integer(sleeper->key));
	return json_pack("{sI so so so so so sb}", "ns", (json_int_t)whole_time(sleep->time),
			 "stack", stack, "sources", frames, "object", json_text(sleep->object),
			 "threads", threads, "kind", json_text(kinds[sleep->kind]), "idle",
			 wait_is_idle(sleep->kind));
}

json_t *sleep_report_json(const struct sleep_report *report)
{
	json_t *threads = json_array(), *sleeps = json_array();

	vec_each (thread, &report->threads)
		json_array_append_new(threads, thread_json(report, thread));
	vec_each (sleep, &report->sleeps)
		json_array_append_new(sleeps, sleep_json(sleep));
	return json_pack("{si ss ss sI so so so so}", "schema", JSON_SCHEMA, "command",
			 report->command, "source", report->source, "duration_ns",
			 (json_int_t)report->duration, "notes", notes_json(&report->notes),
			 "threads", threads, "sleeps", sleeps, "locks", locks_json(report));
}
