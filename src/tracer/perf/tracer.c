// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracer over perf events, and its choice among three ways of running the timer. */
#include "tracer/tracer.h"
#include "events/event.h"
#include "tracer/perf/traps.h"
#include "tracer/perf/visits.h"

#include <errno.h>
#include <sys/ioctl.h>

enum {
	RING_SIZE = 256 << 10,
	CHAIN_RING_SIZE = 1 << 20,
	STACKS_PER_RING = 4
};

/* What inherited events cost, even while idle: at a switch, and for each CPU in each new thread. */
#define SWITCH_TAX MICROSECOND
#define THREAD_TAX (20 * MICROSECOND)
/* A thread that has once had an event keeps the kernel's context for events, and switches it too.
 */
#define CONTEXT_TAX 100
/* Inherited events are given up when they have cost this much more than one part in TAX_SHARE of
 * the time. */
#define TAX_ALLOWANCE (10 * MILLISECOND)
#define TAX_SHARE 100
#define TIMER_SPACING (100 * MICROSECOND)

enum timing {
	/*
	 * One timer on each CPU. It costs switches and forks nothing, but needs privilege. No event
	 * is then put on a thread before the program starts: for the first such event the kernel
	 * hooks into the scheduler, which takes about 20 ms and makes all switches a little dearer.
	 */
	TIMING_WHOLE_CPUS,
	/* Each thread inherits events for each CPU. That misses nothing, however brief. */
	TIMING_INHERITED,
	/* See visits.h. */
	TIMING_VISITS
};

struct perf_tracer {
	struct tracer tracer;
	struct stop_source source;
	struct perf_traps traps;
	enum timing timing;
	/*
	 * Changing a period does not reach threads that inherited it, so each rate is an event. On
	 * whole CPUs the first serves for all.
	 */
	struct stopper timers[RATE_COUNT];
	unsigned rate;
	struct tracer_listener relay, *listener;
	/* The rest is not used on whole CPUs. */
	struct census census;
	struct visit visit;
	bool has_attached;
	u64 tax, taxed_until;
};

static void relay_row(struct sink *sink, enum table_id table, const void *row,
		      [[maybe_unused]] size_t count)
{
	struct perf_tracer *self = CONTAINER_OF(sink, struct perf_tracer, relay.sink);

	/* The stream gives one row at a time. */
	if (table == TABLE_TASKS && ((const struct task_row *)row)->change == TASK_START)
		self->tax += THREAD_TAX * self->source.stream.cpus.count;
	census_note(&self->census, table, row, &self->listener->sink);
}

static void relay_stop(struct tracer_listener *relay, const struct thread_stop *stop)
{
	struct perf_tracer *self = CONTAINER_OF(relay, struct perf_tracer, relay);
	struct process_poller *poller = &self->census.poller;

	if (self->timing == TIMING_VISITS &&
	    !poller_knows_code(poller, stop->pid, stop->registers.ip))
		poller_refresh(poller, stop, &self->listener->sink);
	self->listener->stopped(self->listener, stop);
}

static void describe_program(struct perf_tracer *self, struct sink *out)
{
	const struct stream *stream = &self->source.stream;

	if (scope_is_attached(stream->scope))
		census_attach(&self->census, &stream->scope->pids, out);
	else if (!stream->sideband.fds.count)
		census_launch(&self->census, stream->scope->launched, out);
}

static void drain(struct tracer *tracer, struct tracer_listener *listener)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;
	struct stream *stream = &self->source.stream;

	self->listener = listener;
	self->source.listener = self->timing == TIMING_WHOLE_CPUS ? listener : &self->relay;
	if (tracer->describes_processes && !self->has_attached)
		describe_program(self, &listener->sink);
	self->has_attached = true;
	visit_collect(&self->visit);
	stream_drain(stream, &self->source.listener->sink);
	traps_tidy(&self->traps);
}

/*
 * A sample holds its thread up for a moment. If the next CPU's came right after, it would find its
 * thread waiting for that one, as at a barrier. So the timers start apart.
 */
static void start_apart(const struct stopper *timer)
{
	u64 spacing = MIN(TIMER_SPACING, timer->period / timer->event.fds.count);

	vec_each (opened, &timer->event.fds) {
		if (opened != timer->event.fds.items)
			usleep(spacing / MICROSECOND);
		ioctl(opened->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static void set_rate_of_cpus(struct perf_tracer *self, unsigned rate)
{
	struct stopper *timer = &self->timers[0];

	if (self->rate != RATE_OFF)
		stream_enable(&timer->event, false);
	if (rate == RATE_OFF)
		return;
	if (timer->period != rate_periods[rate]) {
		/* The samples that are waiting stand for the old period. */
		if (self->listener)
			drain(&self->tracer, self->listener);
		timer->period = rate_periods[rate];
		vec_each (opened, &timer->event.fds)
			ioctl(opened->fd, PERF_EVENT_IOC_PERIOD, &timer->period);
	}
	if (rate == BURST_RATE)
		stream_enable(&timer->event, true);
	else
		start_apart(timer);
}

static void set_inherited_rate(struct perf_tracer *self, unsigned rate)
{
	if (self->rate != RATE_OFF)
		stream_enable(&self->timers[self->rate].event, false);
	if (rate != RATE_OFF)
		stream_enable(&self->timers[rate].event, true);
}

static void set_rate_of_visits(struct perf_tracer *self, unsigned rate)
{
	visit_end(&self->visit);
	if (rate != BURST_RATE)
		return;
	drain(&self->tracer, self->listener);
	census_take(&self->census, &self->listener->sink);
	visit_begin(&self->visit, &self->census);
}

static void set_rate(struct tracer *tracer, unsigned rate)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	if (!self->source.arch)
		return;
	if (self->timing == TIMING_WHOLE_CPUS)
		set_rate_of_cpus(self, rate);
	else if (self->timing == TIMING_INHERITED)
		set_inherited_rate(self, rate);
	else
		set_rate_of_visits(self, rate);
	self->rate = rate;
}

static void close_timers(struct perf_tracer *self)
{
	for (unsigned rate = 0; rate < RATE_COUNT; rate++)
		stream_close_event(&self->timers[rate].event);
}

static bool has_other_events(const struct stream *stream)
{
	vec_each (source, &stream->sources)
		if (source->event != &stream->sideband && source->event->fds.count &&
		    !is_stopper(source->event))
			return true;
	return false;
}

static void turn_to_visits(struct perf_tracer *self)
{
	close_timers(self);
	self->timing = TIMING_VISITS;
}

static void close_inherited_events(struct perf_tracer *self)
{
	struct stream *stream = &self->source.stream;

	companions_move(&self->visit.companions, self->census.threads.count);
	/* Events that still sample all the time need every mapping. */
	if (!has_other_events(stream))
		stream_close_event(&stream->sideband);
}

static u64 review(struct tracer *tracer, double switches_per_second, u64 time)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;
	u64 elapsed = self->taxed_until ? time - self->taxed_until : 0;

	self->taxed_until = time;
	self->tax += (u64)(switches_per_second * seconds(elapsed)) * SWITCH_TAX;
	self->tax -= MIN(self->tax, elapsed / TAX_SHARE);
	if (self->timing == TIMING_INHERITED && self->tax > TAX_ALLOWANCE)
		turn_to_visits(self);
	if (self->timing == TIMING_VISITS && !self->visit.is_open)
		close_inherited_events(self);
	return self->timing == TIMING_VISITS ? visit_length(&self->visit) : 0;
}

static void time_traps(struct tracer *tracer)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	if (self->source.arch)
		tracer->trap_cost = self->traps.hit_cost = perf_trap_cost(self->source.arch);
}

static struct armed_probe arm(struct tracer *tracer, struct trap *traps, size_t count, u64 window)
{
	return traps_arm(&((struct perf_tracer *)tracer)->traps, traps, count, window);
}

static bool was_hit(struct tracer *tracer)
{
	return traps_were_hit(&((struct perf_tracer *)tracer)->traps);
}

static void disarm(struct tracer *tracer)
{
	traps_disarm(&((struct perf_tracer *)tracer)->traps);
}

static void close_tracer(struct tracer *tracer)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	traps_disarm(&self->traps);
	visit_free(&self->visit);
	close_timers(self);
	stream_close(&self->source.stream);
	census_free(&self->census);
	free(self);
}

/* Returns 0, or an errno value. */
static int try_event(pid_t tid, int cpu)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	AUTO_CLOSE int fd = event_open(&attr, tid, cpu, -1);

	return fd < 0 ? errno : 0;
}

/* Neither whole CPUs nor visits would show at once that a process is not ours to observe. */
static bool check_access(const struct scope *scope, struct error *error)
{
	vec_each (pid, &scope->pids) {
		int code = try_event((pid_t)*pid, -1);

		if (code && code != ESRCH)
			return event_explain(error, code, scope->root, false);
	}
	return true;
}

static enum timing choose_timing(const struct perf_tracer *self)
{
	const struct stream *stream = &self->source.stream;
	const struct scope *scope = stream->scope;

	if (scope->whole_cpus || try_event(-1, (int)scope->cpus.items[0]) == 0)
		return TIMING_WHOLE_CPUS;
	if (stream->cpus.count > MAX_CPUS_TO_INHERIT && self->source.arch)
		return TIMING_VISITS;

	size_t copies = stream->cpus.count * stream->threads.count;
	bool is_dear = copies * THREAD_TAX > TAX_ALLOWANCE ||
		       copies * (RATE_COUNT + 1) > event_descriptor_budget();

	return is_dear && scope_is_attached(scope) ? TIMING_VISITS : TIMING_INHERITED;
}

static bool open_timers(struct perf_tracer *self, struct error *error)
{
	bool whole_cpus = self->timing == TIMING_WHOLE_CPUS;
	unsigned count = whole_cpus ? 1 : RATE_COUNT;

	if (self->timing == TIMING_VISITS)
		return true;
	if (!stream_follow_tasks(&self->source.stream, whole_cpus, error))
		return false;
	for (unsigned rate = 0; self->source.arch && rate < count; rate++) {
		const struct stream_request request = {
			.attr = timer_attr(&self->source, rate_periods[rate]),
			.whole_cpus = whole_cpus,
		};

		self->timers[rate] = stopper_of_timer(&self->source, rate_periods[rate]);
		if (!stream_add(&self->source.stream, &self->timers[rate].event, &request, error))
			return false;
	}
	return true;
}

static bool open_events(struct perf_tracer *self, const struct tracer_options *options,
			struct error *error)
{
	struct stream *stream = &self->source.stream;

	stream_init(stream, options->scope, options->call_chains ? CHAIN_RING_SIZE : RING_SIZE);
	if (options->call_chains)
		self->source.timer_stack_size =
			MIN(FULL_STACK, stream->ring_size / STACKS_PER_RING);
	self->timing = choose_timing(self);
	if (!stream_hold_rings(stream, self->timing == TIMING_WHOLE_CPUS, error) ||
	    !check_access(options->scope, error))
		return false;
	if (self->timing == TIMING_VISITS)
		companions_move(&self->visit.companions, stream->threads.count);
	return open_timers(self, error);
}

struct tracer *perf_tracer_open(const struct tracer_options *options, struct error *error)
{
	struct perf_tracer *self = NEW(struct perf_tracer);

	self->source.arch = options->arch;
	self->traps.source = self->visit.source = &self->source;
	self->visit.companions.stream = &self->source.stream;
	self->relay = (struct tracer_listener){ { relay_row }, relay_stop };
	self->census.poller.ignores_sanitizers = true;
	self->rate = RATE_OFF;
	if (!open_events(self, options, error)) {
		close_tracer(&self->tracer);
		return nullptr;
	}
	self->tracer = (struct tracer){
		.name = "perf",
		.wake_fd = self->source.stream.wake_fd,
		.can_burst = true,
		.timer_slows_switches = self->timing != TIMING_WHOLE_CPUS,
		.probe_switch_tax = self->timing == TIMING_WHOLE_CPUS ? CONTEXT_TAX : 0,
		.describes_processes = self->timing != TIMING_WHOLE_CPUS,
		.stream = &self->source.stream,
		.companions = self->timing == TIMING_WHOLE_CPUS ? nullptr : &self->visit.companions,
		.set_rate = set_rate,
		.review = review,
		.time_traps = time_traps,
		.arm = arm,
		.was_hit = was_hit,
		.disarm = disarm,
		.drain = drain,
		.close = close_tracer,
	};
	return &self->tracer;
}
