// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/trace.h"

#include "output/json/json.h"
#include "output/words/phrases.h"
#include "util/clock.h"

enum {
	/* Enough for nanoseconds in a run of eleven days. */
	TIME_DIGITS = 15
};

struct track {
	u32 key; /* tid */
	u32 pid;
	u64 end;      /* of its last slice, since the start of the run */
	bool blocked; /* its last stay on a CPU ended in a wait for I/O */
};

struct trace {
	FILE *out;
	const struct sleep_report *report;
	HASHMAP(struct track) tracks;
	bool has_events;
};

/* A trace can have millions, so they are printed one by one. Releases the event. */
static void print_event(struct trace *trace, json_t *event)
{
	fputs(trace->has_events ? ",\n" : "\n", trace->out);
	json_dumpf(checked(event), trace->out, JSON_COMPACT | JSON_REAL_PRECISION(TIME_DIGITS));
	json_decref(event);
	trace->has_events = true;
}

static void print_name(struct trace *trace, const char *kind, const struct thread_times *thread)
{
	print_event(trace,
		    json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name", kind, "pid",
			      (json_int_t)thread->pid, "tid", (json_int_t)thread->tid, "args",
			      "name", thread_name(&trace->report->all_threads, thread->tid)));
}

/* The slice ends at `end`, and is cut so that it follows the track's last one. Releases `details`.
 */
static void print_slice(struct trace *trace, struct track *track, const char *name, u64 end,
			u64 length, json_t *details)
{
	u64 start = MAX(end - MIN(end, length), track->end);

	if (end <= start) {
		json_decref(details);
		return;
	}
	print_event(trace, json_pack("{ss ss sI sI sf sf so*}", "ph", "X", "name", name, "pid",
				     (json_int_t)track->pid, "tid", (json_int_t)track->key, "ts",
				     (double)start / MICROSECOND, "dur",
				     (double)(end - start) / MICROSECOND, "args", details));
	track->end = end;
}

static json_t *waker_json(const struct sleep_report *report, const struct stay *stay)
{
	if (!stay->waker)
		return NULL;

	AUTO_FREE char *label = sleeper_label(report, stay->waker);

	return json_pack("{ss}", "woken by", label);
}

static void print_stay(struct trace *trace, const struct stay *stay)
{
	struct track *track = hashmap_get(&trace->tracks, stay->tid);
	u64 left = stay->end - MIN(stay->end, trace->report->start);
	u64 arrived = left - MIN(left, stay->ran);
	u64 woken = arrived - MIN(arrived, stay->delay);
	json_t *cpu = stay->cpu == UNKNOWN_CPU ? NULL : json_pack("{si}", "cpu", stay->cpu);

	print_slice(trace, track, track->blocked ? "blocked" : "asleep", woken, stay->asleep,
		    waker_json(trace->report, stay));
	print_slice(trace, track, "waiting for a CPU", arrived, stay->delay, NULL);
	print_slice(trace, track, "running", left, stay->ran, cpu);
	track->blocked = stay->change == SWITCH_BLOCKED;
}

void print_trace(FILE *out, const struct sleep_report *report)
{
	struct trace trace = { .out = out, .report = report };

	fputs("{\"otherData\":{\"creator\":\"memc2c\"},\"traceEvents\":[", out);
	vec_each (thread, &report->threads) {
		hashmap_get(&trace.tracks, thread->tid)->pid = thread->pid;
		if (thread->tid == thread->pid)
			print_name(&trace, "process_name", thread);
		print_name(&trace, "thread_name", thread);
	}
	vec_each (stay, &report->stays)
		print_stay(&trace, stay);
	fputs("\n]}\n", out);
	hashmap_free(&trace.tracks);
}
