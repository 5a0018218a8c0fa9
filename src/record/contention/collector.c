// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/collector.h"

#include "format/data_source.h"
#include "os/sysfs.h"
#include "record/contention/attribute.h"
#include "record/contention/calibrate.h"
#include "record/contention/choice.h"
#include "record/contention/pacer.h"
#include "record/contention/prober.h"
#include "record/contention/switching.h"
#include "record/heap/reader.h"
#include "symbols/kernel.h"

#define TURN_WITHOUT_TIMER (20 * MILLISECOND)

struct collector {
	struct backend backend;
	struct tracer_listener listener;
	struct tracer *tracer;
	struct live_state *live;
	const struct hardware_backend *hardware; /* nullptr without a PMU */
	bool uses_timer; /* unless it could see nothing: with -k, or on another architecture */
	struct samplers samplers;
	struct attributor attributor;
	struct prober prober;
	struct pacer pacer;
	struct switching switching;
	struct heap_reader heap; /* its `live` is set if it is in use */
	unsigned rate;
	bool started;
	u64 reviewed;
	u32 own_pid;
	bool notes_nodes;
};

static void keep(struct collector *self, const struct sample *sample)
{
	self->samplers.last_time = MAX(self->samplers.last_time, sample->time);
	sink_put(self->live->out, TABLE_SAMPLES, sample);
	if (self->notes_nodes && sample->kind)
		live_note_node(self->live, sample);
	if (self->heap.live && (sample->origin != ORIGIN_HARDWARE || sample_is_miss(sample)))
		heap_look_up(&self->heap, sample);
}

static void take_stop(struct tracer_listener *listener, const struct thread_stop *stop)
{
	struct collector *self = CONTAINER_OF(listener, struct collector, listener);

	if (stop->pid == self->own_pid)
		return;

	const struct trap *trap = stop->trap < 0 ? nullptr : &self->prober.plan.items[stop->trap];
	struct sample sample = attribute_stop(&self->attributor, stop, trap);

	if (!trap) {
		pacer_weigh(&self->pacer, &sample);
		prober_earn(&self->prober, sample.period);
	}
	prober_take(&self->prober, &sample, (double)sample.period);
	if (!trap)
		attribute_hints(&self->attributor, stop, &sample, &self->prober.candidates);
	keep(self, &sample);
}

static void take_event_sample(struct samplers *samplers, struct sample *sample, bool foreign)
{
	struct collector *self = CONTAINER_OF(samplers, struct collector, samplers);

	if (sample->pid == self->own_pid ||
	    (foreign && !hashmap_find(&self->live->spaces.processes, sample->pid)))
		return;
	if (sample->flags & SAMPLE_IN_BURST)
		sample->period *= self->pacer.scale;
	live_note_running(self->live, sample);
	if (sample->origin == ORIGIN_HARDWARE)
		attribute_hardware(&self->attributor, sample);
	keep(self, sample);
}

static bool timer_slows_switches(const struct collector *self)
{
	return self->tracer->timer_slows_switches && self->uses_timer;
}

static void take_rows(struct sink *sink, enum table_id table, const void *row,
		      [[maybe_unused]] size_t count)
{
	struct collector *self = CONTAINER_OF(sink, struct collector, listener.sink);
	const struct task_row *task = table == TABLE_TASKS ? row : nullptr;
	const struct live_thread *thread =
		task ? hashmap_find(&self->live->spaces.threads, task->tid) : nullptr;

	/* Tracers give one row at a time. */
	if (thread && thread->started && task->change == TASK_EXIT && task->tid != task->pid &&
	    self->tracer->can_burst)
		pacer_note_lifetime(&self->pacer, task->time - thread->started);
	/* An untimed sample must fall after an exec or a mapping, and before an exit. */
	if (table == TABLE_MAPPINGS || (task && task->change != TASK_EXIT))
		self->samplers.last_time = task ? task->time : ((const struct mapping *)row)->time;
	live_take(self->live, table, row);
}

static void pace(struct collector *self)
{
	unsigned rate =
		self->started && self->uses_timer ? pacer_rate(&self->pacer, now()) : RATE_OFF;

	if (rate == self->rate)
		return;
	self->rate = rate;
	self->tracer->set_rate(self->tracer, rate);
	if (self->pacer.burst_start)
		pacer_burst_began(&self->pacer, now());
}

static void start(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;

	self->started = true;
	self->reviewed = 0;
	pace(self);
	samplers_enable(&self->samplers, true);
}

static void gather(struct collector *self, u64 time)
{
	prober_expire(&self->prober, time);
	self->tracer->drain(self->tracer, &self->listener);
	samplers_drain(&self->samplers);
	prober_settle(&self->prober);
}

static void review_pace(struct collector *self, u64 time)
{
	struct tracer *tracer = self->tracer;
	bool often = timer_slows_switches(self) &&
		     switches_often(&self->switching, &self->live->spaces, time);

	if (tracer->review)
		self->pacer.min_burst = tracer->review(tracer, self->switching.per_second, time);
	pacer_review(&self->pacer, often ? switching_share(&self->switching, TIMER_SWITCH_COST) : 0,
		     now());
}

static void review(struct collector *self, u64 time)
{
	self->reviewed = time;
	if (self->started)
		review_pace(self, time);
	modules_trim(&self->live->modules);
	heap_review(&self->heap);
}

static u64 next_turn(const struct collector *self, u64 time)
{
	const struct pacer *pacer = &self->pacer;

	if (pacer->scale)
		return MIN(self->prober.deadline ?: time + RATE_REVIEW * 5 / 4, pacer->due);
	if (self->prober.deadline)
		return self->prober.deadline;
	return time + (self->rate == RATE_OFF ? TURN_WITHOUT_TIMER
					      : 5 * rate_periods[MAX(self->rate, FIRST_RATE)]);
}

static void collect(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;

	/* A burst ends before our own work, and starts after it. */
	if (self->pacer.burst_start)
		pace(self);
	gather(self, now());
	live_tick(self->live);
}

static u64 turn(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;
	u64 time = now();

	if (time - self->reviewed >= RATE_REVIEW)
		review(self, time);
	pace(self);
	prober_start(&self->prober, time);
	backend->needs_quiet = self->prober.deadline || self->pacer.burst_start;
	return next_turn(self, time);
}

static void close_collector(struct backend *backend)
{
	struct collector *self = (struct collector *)backend;

	/* The hardware may hold samples back until its events are turned off. */
	samplers_enable(&self->samplers, false);
	gather(self, UINT64_MAX);
	samplers_close(&self->samplers);
	if (self->tracer->conclude && self->started)
		self->tracer->conclude(self->tracer, &self->listener);
	self->live->poller = nullptr;
	self->tracer->close(self->tracer);
	if (self->heap.live && !self->heap.found_shim && self->pacer.samples)
		sink_fact(
			self->live->out, "note",
			"--heap saw no allocations: the program is linked statically, or dropped LD_PRELOAD.",
			0);
	sink_fact(self->live->out, "probe_delay", nullptr, self->prober.delay);
	heap_reader_free(&self->heap);
	hashmap_free(&self->switching.threads);
	prober_free(&self->prober);
	attributor_free(&self->attributor);
	free(self);
}

static bool open_samplers(struct collector *self, const struct collector_options *options,
			  const char *root, struct error *fallback, struct error *error)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = root };
	AUTO_VEC event_specs specs = {};

	vec_each (list, &options->events)
		if (!parse_events(&pmus, *list, &specs, error))
			return false;
	if (!choose_hardware(options, &pmus, &self->samplers, &self->hardware, fallback, error))
		return false;
	vec_each (spec, &specs)
		if (!samplers_open_event(&self->samplers, spec, error))
			return false;
	if (options->samples_kernel && self->samplers.stream)
		samplers_try_kernel_clock(&self->samplers);
	return true;
}

static void describe(struct collector *self, const struct collector_options *options,
		     const struct scope *scope)
{
	struct sink *out = self->live->out;
	const struct machine *machine = &self->prober.machine;
	struct mapping kernel;

	sink_fact(out, "backend", self->hardware ? self->hardware->name : self->tracer->name, 0);
	sink_fact(out, "transfer_picoseconds", nullptr, (u64)(1000 * machine->transfer_time));
	sink_fact(out, "atomic_picoseconds", nullptr, (u64)(1000 * machine->atomic_time));
	sink_fact(out, "contended_atomic_picoseconds", nullptr,
		  (u64)(1000 * machine->contended_atomic_time));
	sink_fact(out, "probe_span", nullptr, self->prober.candidates.line_size);
	sink_fact(out, "heap", nullptr, options->heap);
	sink_fact(out, "call_chains", nullptr, options->call_chains);
	if (self->samplers.sees_kernel && kernel_describe(&self->live->modules, &kernel))
		live_take(self->live, TABLE_MAPPINGS, &kernel);
	if (self->samplers.has_physical && self->notes_nodes)
		describe_memory_blocks(scope->root, out);
}

static struct backend *open_collector(const void *context, struct session *session,
				      struct error *error)
{
	const struct collector_options *options = context;
	struct error *fallback = &session->fallback;
	const struct scope *scope = session->scope;
	struct live_state *live = &session->live;

	if (session->backend_count) {
		error_set(error, 0, "the contention backend must be the first");
		return nullptr;
	}

	struct tracer *tracer = choose_tracer(options, scope, &session->target, fallback, error);

	if (!tracer)
		return nullptr;

	struct collector *self = NEW(struct collector);

	*self = (struct collector){
		.backend = { tracer->wake_fd, start, collect, turn, close_collector, false },
		.listener = { { take_rows }, take_stop },
		.tracer = tracer,
		.live = live,
		.samplers = { tracer->stream, live->out, &live->stacks, take_event_sample,
			      options->hardware, options->call_chains, .last_time = now() },
		.attributor = { .arch = arch_of_host(),
				.live = live,
				.idle_sites = &self->prober.idle_sites },
		.heap = { .live = options->heap ? live : nullptr },
		.pacer.rate = FIRST_RATE,
		.rate = RATE_OFF,
		.uses_timer = arch_of_host() && !options->hardware.kernel_only,
		.own_pid = getpid(),
		.notes_nodes = scope->topology.nodes > 1,
	};
	self->samplers.from_exec = !scope_is_attached(scope) && !session->options.delay;
	self->samplers.companions = self->uses_timer ? tracer->companions : nullptr;
	live->poller = tracer->poller;
	live->describes =
		!tracer->poller && !tracer->describes_processes && scope_is_attached(scope);
	prober_init(&self->prober, tracer, live, measure_machine(),
		    MAX(options->line_size, scope->topology.line_size));
	if (!open_samplers(self, options, scope->root, fallback, error)) {
		close_collector(&self->backend);
		return nullptr;
	}
	vec_each (pid, &scope->pids)
		spaces_process(&live->spaces, *pid);
	describe(self, options, scope);
	return &self->backend;
}

struct backend_request contention_backend(const struct collector_options *options)
{
	return (struct backend_request){ open_collector, options };
}
