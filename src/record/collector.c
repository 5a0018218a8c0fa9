// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/collector.h"

#include "heap/observer.h"
#include "record/attribute.h"
#include "record/prober.h"

/* Each rate gives way to the next once this many samples have been taken. */
static const u64 samples_at_rate[RATE_COUNT - 1] = { 0, 250, 700 };

/* Brief threads keep a fast rate until this many samples, and then get it now and then. */
enum {
	SAMPLES_OF_BRIEF_THREADS = 1200,
	BRIEF_THREAD_TURNS = 8
};

#define RATE_REVIEW (40 * MILLISECOND)

struct collector {
	struct backend backend;
	struct observer observer;
	struct tracer *tracer;
	struct tracker *tracker;
	struct attributor attributor;
	struct prober prober;
	struct heap_observer heap; /* has a tracker if it is in use */
	unsigned rate;
	u64 samples; /* from the timer */
	/* Since the rate was last chosen: time sampled, and lived by threads too brief for each
	 * rate. */
	u64 sampled_time, brief_time[RATE_COUNT];
	u64 rate_chosen, reviews;
	u32 own_pid;
};

static void take_stop(struct observer *observer, const struct thread_stop *stop)
{
	struct collector *self = CONTAINER_OF(observer, struct collector, observer);
	if (stop->pid == self->own_pid)
		return;

	const struct trap *trap = stop->trap < 0 ? NULL : &self->prober.traps[stop->trap];
	struct sample sample = attribute_stop(&self->attributor, stop, trap);

	self->samples += !trap;
	self->sampled_time += stop->period;
	prober_take(&self->prober, &sample, (double)stop->period);
	sink_put(self->tracker->out, TABLE_SAMPLES, &sample);
	if (self->heap.tracker)
		heap_observe(&self->heap, &sample);
}

/* A thread's timer starts with the thread, so one that ends within a period is never sampled. */
static void note_lifetime(struct collector *self, const struct task_row *task)
{
	const struct live_thread *thread = table_find(&self->tracker->spaces.threads, task->tid);

	if (task->change != TASK_EXIT || task->tid == task->pid || !thread || !thread->started)
		return;
	for (unsigned rate = 0; rate < RATE_COUNT; rate++)
		if (task->time - thread->started < rate_periods[rate] * 3 / 2)
			self->brief_time[rate] += task->time - thread->started;
}

static void take_rows(struct sink *sink, enum table_id table, const void *row, size_t count)
{
	struct collector *self = CONTAINER_OF(sink, struct collector, observer.sink);

	(void)count; /* tracers give one at a time */
	if (table == TABLE_TASKS)
		note_lifetime(self, row);
	tracker_take(self->tracker, table, row);
}

static void review_rate(struct collector *self, u64 time)
{
	unsigned rate = 0;

	if (self->rate == RATE_OFF || time - self->rate_chosen < RATE_REVIEW)
		return;
	bool minds_brief = self->samples < SAMPLES_OF_BRIEF_THREADS ||
			   ++self->reviews % BRIEF_THREAD_TURNS == 0;

	while (rate < RATE_COUNT - 1 && self->samples >= samples_at_rate[rate] &&
	       !(minds_brief &&
		 self->brief_time[rate + 1] > MAX(self->sampled_time, RATE_REVIEW) / 4))
		rate++;
	if (rate != self->rate)
		self->tracer->set_rate(self->tracer, rate);
	self->rate = rate;
	self->rate_chosen = time;
	self->sampled_time = 0;
	memset(self->brief_time, 0, sizeof(self->brief_time));
	tracker_tick(self->tracker);
	heap_review(&self->heap);
}

static void gather(struct collector *self, u64 time)
{
	prober_expire(&self->prober, time);
	self->tracer->drain(self->tracer, &self->observer);
	prober_settle(&self->prober);
}

static void start(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;

	self->rate = FIRST_RATE;
	self->tracer->set_rate(self->tracer, self->rate);
}

static u64 turn(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;
	u64 time = now();

	gather(self, time);
	review_rate(self, time);
	prober_start(&self->prober, time);
	return self->prober.deadline
		       ?: time + 5 * rate_periods[MIN(MAX(self->rate, FIRST_RATE), RATE_COUNT - 1)];
}

static void close_collector(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;

	gather(self, UINT64_MAX);
	self->tracer->close(self->tracer);
	if (self->heap.tracker && !self->heap.found_shim && self->samples)
		sink_fact(
			self->tracker->out, "note",
			"--heap saw no allocations: the program is linked statically, or dropped LD_PRELOAD.",
			0);
	heap_observer_free(&self->heap);
	prober_free(&self->prober);
	attributor_free(&self->attributor);
	free(self);
}

static struct tracer *open_tracer(const struct collector_options *options, struct session *session,
				  struct error *fallback, struct error *error)
{
	const struct tracer_options tracing = { arch_of_host(), session->scope,
						options->call_chains };
	const char *wanted = options->backend ?: "generic";
	struct tracer *tracer = NULL;
	struct error perf_error;

	if (!tracing.arch) {
		error_set(error, 0, "recording without a PMU needs x86-64 or arm64");
		return NULL;
	}
	if (!equal(wanted, "ptrace") && (tracer = perf_tracer_open(&tracing, error))) {
		session->tracker.describes = scope_is_attached(session->scope);
		return tracer;
	}
	if (equal(wanted, "perf") || (session->scope->whole_cpus && !equal(wanted, "ptrace")))
		return NULL;
	if (equal(wanted, "ptrace"))
		return ptrace_tracer_open(&tracing, &session->target, error);
	perf_error = *error;
	if ((tracer = ptrace_tracer_open(&tracing, &session->target, error)))
		error_set(fallback, 0, "using ptrace: %.*s", (int)strcspn(perf_error.message, ";"),
			  perf_error.message);
	else
		error_set(error, 0, "%s. Also, %s", perf_error.message, error->message);
	return tracer;
}

struct backend *collector_open(const struct collector_options *options, struct session *session,
			       struct error *fallback, struct error *error)
{
	const struct scope *scope = session->scope;
	struct tracker *tracker = &session->tracker;
	struct tracer *tracer = open_tracer(options, session, fallback, error);

	if (!tracer)
		return NULL;

	struct collector *self = NEW(struct collector);
	u32 line_size = MAX(options->line_size, scope->topology.line_size);

	*self = (struct collector){
		.backend = { tracer->wake_fd, start, turn, close_collector },
		.observer = { { take_rows }, take_stop },
		.tracer = tracer,
		.rate = RATE_OFF,
		.own_pid = getpid(),
		.heap = { .tracker = options->heap ? tracker : NULL },
		.tracker = tracker,
		.attributor = { .arch = arch_of_host(), .tracker = tracker },
	};
	prober_init(&self->prober, tracer, tracker, line_size);
	self->prober.notes_nodes = scope->topology.nodes > 1;
	sink_fact(tracker->out, "backend", tracer->name, 0);
	sink_fact(tracker->out, "trap_cost", NULL, tracer->trap_cost);
	sink_fact(tracker->out, "probe_span", NULL, line_size);
	sink_fact(tracker->out, "heap", NULL, options->heap);
	sink_fact(tracker->out, "call_chains", NULL, options->call_chains);
	return &self->backend;
}
