// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/json/trace.h"

#include "output/json/json.h"
#include "output/words/phrases.h"
#include "util/clock.h"

#include <inttypes.h>

struct track {
	u32 key; /* tid */
	u32 pid;
	u64 end;      /* of its last slice, since the start of the run */
	bool blocked; /* its last stay on a CPU ended in a wait for I/O */
};

struct waker_details {
	u32 key; /* tid */
	char *json;
};

struct trace {
	FILE *out;
	const struct sleep_report *report;
	HASHMAP(struct track) tracks;
	HASHMAP(struct waker_details) wakers;
	bool has_events;
};

static void start_event(struct trace *trace)
{
	fputs(trace->has_events ? ",\n" : "\n", trace->out);
	trace->has_events = true;
}

/* Releases the event. */
static void print_event(struct trace *trace, json_t *event)
{
	start_event(trace);
	json_dumpf(checked(event), trace->out, JSON_COMPACT);
	json_decref(event);
}

static void print_name(struct trace *trace, const char *kind, const struct thread_times *thread)
{
	print_event(trace,
		    json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name", kind, "pid",
			      (json_int_t)thread->pid, "tid", (json_int_t)thread->tid, "args",
			      "name", thread_name(&trace->report->all_threads, thread->tid)));
}

/*
 * The slice ends at `end`, and is cut so that it follows the track's last one. A trace can have
 * millions, which is too many to build a JSON object for each. `details` is JSON, or nullptr.
 */
static void print_slice(struct trace *trace, struct track *track, const char *name, u64 end,
			u64 length, const char *details)
{
	u64 start = MAX(end - MIN(end, length), track->end);

	if (end <= start)
		return;
	length = end - start;
	start_event(trace);
	fprintf(trace->out,
		"{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,"
		"\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64 ".%03u%s%s}",
		name, track->pid, track->key, start / MICROSECOND, (u32)(start % MICROSECOND),
		length / MICROSECOND, (u32)(length % MICROSECOND), details ? ",\"args\":" : "",
		details ?: "");
	track->end = end;
}

/* nullptr if no thread woke it. */
static const char *waker_details(struct trace *trace, const struct stay *stay)
{
	if (!stay->waker)
		return nullptr;

	struct waker_details *details = hashmap_get(&trace->wakers, stay->waker);

	if (!details->json) {
		AUTO_FREE char *label = sleeper_label(trace->report, stay->waker);
		json_t *object = checked(json_pack("{ss}", "woken by", label));

		details->json = checked(json_dumps(object, JSON_COMPACT));
		json_decref(object);
	}
	return details->json;
}

static void print_stay(struct trace *trace, const struct stay *stay)
{
	struct track *track = hashmap_get(&trace->tracks, stay->tid);
	u64 left = stay->end - MIN(stay->end, trace->report->start);
	u64 arrived = left - MIN(left, stay->ran);
	u64 woken = arrived - MIN(arrived, stay->delay);
	char cpu[sizeof("{\"cpu\":65535}")];

	snprintf(cpu, sizeof(cpu), "{\"cpu\":%u}", stay->cpu);
	print_slice(trace, track, track->blocked ? "blocked" : "asleep", woken, stay->asleep,
		    waker_details(trace, stay));
	print_slice(trace, track, "waiting for a CPU", arrived, stay->delay, nullptr);
	print_slice(trace, track, "running", left, stay->ran,
		    stay->cpu == UNKNOWN_CPU ? nullptr : cpu);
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
	vec_each (details, &trace.wakers)
		free(details->json);
	hashmap_free(&trace.wakers);
	hashmap_free(&trace.tracks);
}
