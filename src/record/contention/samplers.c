// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/samplers.h"

#include "events/event.h"
#include "format/data_source.h"
#include "os/sysfs.h"

#include <errno.h>

enum {
	DEFAULT_FREQUENCY = 1000,
	KERNEL_CLOCK_PERIOD = 1999000 /* nanoseconds */
};

static bool passes_filters(const struct sampler *sampler, const struct sample *sample)
{
	const struct hardware_options *options = &sampler->owner->options;
	bool in_kernel = sample->flags & SAMPLE_KERNEL;

	if (!sampler->backend)
		return true;
	if (in_kernel ? options->user_only : options->kernel_only)
		return false;
	return !sampler->backend->keeps || sampler->backend->keeps(sample, options);
}

static void pass_on(void *context, struct sample *sample)
{
	struct sampler *sampler = context;
	struct samplers *owner = sampler->owner;

	if (sampler->backend && !(sample->kind && sample->address)) {
		owner->blank_samples++;
		return;
	}
	if (sampler->backend && !sample->period)
		sample->period = sampler->period;
	if (sampler->companion.has_visited) {
		sample->period = (u64)((double)sample->period *
				       companions_weight(owner->companions, sample->tid));
		sample->flags |= SAMPLE_IN_BURST;
	}
	sample->event = sampler->id;
	sample->flags |= sampler->flags;
	/* A time that repeats takes no room, and still follows the mappings that came before. */
	if (sample->flags & SAMPLE_UNTIMED)
		sample->time = owner->last_time;
	owner->take(owner, sample, sampler->whole_cpus);
}

static void deliver(struct stream_event *event, const struct perf_sample *parsed)
{
	struct sampler *sampler = (struct sampler *)event;
	struct sample sample;

	sample_from_perf(parsed, sampler->origin, &sample);
	/* It says how many accesses the sample stands for, which links them to time. */
	sample.period = parsed->period;
	if (sampler->only_stores)
		sample_make_store(&sample);
	if (!passes_filters(sampler, &sample))
		return;
	if (parsed->chain_length)
		sample.stack = stack_from_perf(parsed, sampler->owner->stacks, sampler->owner->out);
	pass_on(sampler, &sample);
}

static struct sampler *add_sampler(struct samplers *samplers, u8 origin, u8 flags)
{
	struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){ .event.deliver = deliver,
				     .owner = samplers,
				     .id = samplers->all.count,
				     .origin = origin,
				     .flags = flags };
	vec_push(&samplers->all, sampler);
	return sampler;
}

static void remove_last(struct samplers *samplers)
{
	struct sampler *sampler = samplers->all.items[--samplers->all.count];

	if (sampler->aux)
		sampler->backend->aux_reader->close(sampler->aux);
	stream_remove(samplers->stream, &sampler->event);
	vec_free(&sampler->cpus);
	free(sampler);
}

/* Gives up the next thing that can explain the refusal. False if there is nothing left. */
static bool ask_for_less(struct stream_request *request, int code,
			 const struct hardware_backend *backend, bool needs_kernel)
{
	struct perf_event_attr *attr = &request->attr;
	bool denied = code == EACCES || code == EPERM,
	     invalid = code == EINVAL || code == EOPNOTSUPP;

	if (denied && (attr->sample_type & PERF_SAMPLE_PHYS_ADDR))
		attr->sample_type &= ~PERF_SAMPLE_PHYS_ADDR;
	else if (denied && !attr->exclude_kernel && !needs_kernel)
		attr->exclude_kernel = attr->exclude_hv = attr->exclude_callchain_kernel = 1;
	else if (code == EINVAL && (attr->sample_type & SAMPLE_TYPE_WEIGHT_STRUCT))
		attr->sample_type ^= SAMPLE_TYPE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	else if (invalid && attr->precise_ip > 1)
		attr->precise_ip--;
	else if ((invalid || code == ENOENT) && backend && backend->may_need_whole_cpus &&
		 !request->whole_cpus)
		request->whole_cpus = true;
	else
		return false;
	return true;
}

/* The kernel lowers its limit by itself when interrupts are slow, and refuses any more. */
static u64 allowed_frequency(const struct samplers *samplers, u64 wanted)
{
	long limit = sysfs_number(0, "%s/proc/sys/kernel/perf_event_max_sample_rate",
				  samplers->stream->scope->root);

	return limit > 0 ? MIN(wanted, (u64)limit) : wanted;
}

static bool can_join_visits(const struct samplers *samplers, const struct stream_request *request)
{
	return samplers->companions && !request->whole_cpus && !request->own_rings;
}

static bool open_as_far_as_allowed(struct samplers *samplers, struct sampler *sampler,
				   struct stream_request *request, bool needs_kernel,
				   struct error *error)
{
	request->attr.sample_type |=
		samplers->call_chains && request->attr.sample_type ? PERF_SAMPLE_CALLCHAIN : 0;
	request->attr.exclude_callchain_kernel = request->attr.exclude_kernel;
	if (request->attr.freq)
		request->attr.sample_freq = allowed_frequency(samplers, request->attr.sample_freq);
	/* If only visits will use the event, our own thread shows what the kernel allows. */
	if (can_join_visits(samplers, request) &&
	    companions_would_move(samplers->companions, !sampler->backend))
		request->tid = own_tid();
	while (!stream_add(samplers->stream, &sampler->event, request, error)) {
		stream_remove(samplers->stream, &sampler->event);
		if (!ask_for_less(request, error->code, sampler->backend, needs_kernel))
			return false;
	}
	sampler->whole_cpus = request->whole_cpus;
	sampler->companion = (struct companion){ .event = &sampler->event,
						 .request = *request,
						 .is_exhaustive = !sampler->backend };
	/* The list of PMUs is freed before the visits begin. */
	if (request->cpus)
		vec_append(&sampler->cpus, request->cpus->items, request->cpus->count);
	sampler->companion.request.cpus = &sampler->cpus;
	samplers->sees_kernel |= !request->attr.exclude_kernel;
	samplers->has_physical |= !!(request->attr.sample_type & PERF_SAMPLE_PHYS_ADDR);
	return true;
}

static void offer_to_visits(struct samplers *samplers, struct sampler *sampler)
{
	struct stream *stream = samplers->stream;
	struct error ignored;

	if (can_join_visits(samplers, &sampler->companion.request))
		companions_add(samplers->companions, &sampler->companion);
	/* An event that samples all the time needs every mapping, of which visits see only some. */
	if (!sampler->companion.has_moved && !stream->sideband.fds.count &&
	    !scope_is_attached(stream->scope))
		stream_follow_tasks(stream, false, &ignored);
}

static bool open_planned(struct samplers *samplers, const struct hardware_backend *backend,
			 const struct planned_event *planned, const struct stream_event *leader,
			 struct error *error)
{
	const struct aux_reader *aux_reader = backend->aux_reader;
	struct sampler *sampler = add_sampler(samplers, ORIGIN_HARDWARE, backend->sample_flags);
	struct stream_request request = { .attr = planned->attr,
					  .cpus = &planned->pmu->cpus,
					  .leader = leader,
					  .whole_cpus = stream_filters_cpus(samplers->stream) };
	bool needs_kernel = samplers->options.kernel_only || planned->cannot_exclude_kernel;

	sampler->backend = backend;
	sampler->only_stores = planned->only_stores;
	if (!request.attr.freq)
		sampler->period = request.attr.sample_period;
	if (aux_reader) {
		request.own_rings = true;
		aux_reader->prepare(&request.attr);
	}
	if (!open_as_far_as_allowed(samplers, sampler, &request, needs_kernel, error))
		return false;
	if (!aux_reader)
		return true;
	sampler->aux = aux_reader->open(samplers->stream, &sampler->event, error);
	return sampler->aux != nullptr;
}

static void describe(struct samplers *samplers, const struct sampler *sampler, const char *name,
		     const struct perf_event_attr *attr)
{
	sink_put(samplers->out, TABLE_EVENTS,
		 &(struct event_row){ .config = attr->config,
				      .name = name,
				      .id = sampler->id,
				      .type = attr->type,
				      .origin = sampler->origin });
}

bool samplers_open_plan(struct samplers *samplers, const struct hardware_backend *backend,
			const event_plan *plan, struct error *error)
{
	size_t first = samplers->all.count;

	vec_each (planned, plan) {
		bool follows = planned > plan->items && planned[-1].leads_next;

		if (open_planned(samplers, backend, planned,
				 follows ? &(*vec_last(&samplers->all))->event : nullptr, error))
			continue;
		error_set(error, error->code, "%s/%s: %s", planned->pmu->name, planned->name,
			  error->message);
		while (samplers->all.count > first)
			remove_last(samplers);
		samplers->sees_kernel = samplers->has_physical = false;
		return false;
	}
	vec_each (planned, plan) {
		struct sampler *sampler = samplers->all.items[first + (planned - plan->items)];

		offer_to_visits(samplers, sampler);
		if (!planned->leads_next)
			describe(samplers, sampler, planned->name, &planned->attr);
	}
	return true;
}

bool samplers_open_event(struct samplers *samplers, const struct event_spec *spec,
			 struct error *error)
{
	struct stream_request request = { .attr = spec->attr,
					  .enabled = samplers->from_exec,
					  .cpus = spec->pmu ? &spec->pmu->cpus : nullptr };
	struct perf_event_attr *attr = &request.attr;
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	bool is_rare = attr->type == PERF_TYPE_TRACEPOINT ||
		       (attr->type == PERF_TYPE_SOFTWARE && !is_clock);

	if (spec->obstacle || attr->type == EVENT_TYPE_TOOL)
		return fail(error, "cannot sample %s: %s", spec->name,
			    spec->obstacle ?: "it can only be counted");
	if (!attr->sample_period) {
		attr->freq = !is_rare;
		attr->sample_period = is_rare ? 1 : DEFAULT_FREQUENCY;
	}
	/* With PERF_SAMPLE_PERIOD, a software event would be sampled every time, whatever its
	 * period. */
	attr->sample_type = PERF_SAMPLE_ADDR |
			    (attr->freq || attr->sample_period == 1 ? PERF_SAMPLE_PERIOD : 0);

	struct sampler *sampler =
		add_sampler(samplers, ORIGIN_EVENT, spec->untimed ? SAMPLE_UNTIMED : 0);

	if (!open_as_far_as_allowed(
		    samplers, sampler, &request,
		    spec->has_privilege_modifier || attr->type == PERF_TYPE_TRACEPOINT, error))
		return fail(error, "cannot sample %s: %s", spec->name, error->message);
	offer_to_visits(samplers, sampler);
	describe(samplers, sampler, spec->name, attr);
	return true;
}

/* On whole CPUs, since a timer that follows the threads would slow each of their switches. */
void samplers_try_kernel_clock(struct samplers *samplers)
{
	struct stream_request request = {
		.attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK), .whole_cpus = true
	};
	struct sampler *sampler = add_sampler(samplers, ORIGIN_EVENT, 0);
	struct error ignored;

	request.attr.sample_period = KERNEL_CLOCK_PERIOD;
	request.attr.sample_type = PERF_SAMPLE_PERIOD;
	request.attr.exclude_kernel = 0;
	request.attr.exclude_user = request.attr.exclude_idle = 1;
	if (open_as_far_as_allowed(samplers, sampler, &request, true, &ignored))
		describe(samplers, sampler, "cpu-clock:k", &request.attr);
	else
		remove_last(samplers);
}

void samplers_enable(const struct samplers *samplers, bool enabled)
{
	vec_each (sampler, &samplers->all)
		stream_enable(&(*sampler)->event, enabled);
}

static void tell_of_visits(struct samplers *samplers)
{
	if (samplers->told_of_visits)
		return;
	samplers->told_of_visits = true;
	sink_fact(samplers->out, "note",
		  "With this many threads and CPUs, the events of -e were sampled only in bursts. "
		  "Run as root to sample them throughout.",
		  0);
}

void samplers_drain(struct samplers *samplers)
{
	vec_each (each, &samplers->all) {
		struct sampler *sampler = *each;

		if (sampler->aux)
			sampler->backend->aux_reader->drain(sampler->aux, pass_on, sampler);
		if (!sampler->backend && sampler->companion.has_moved)
			tell_of_visits(samplers);
	}
}

void samplers_close(struct samplers *samplers)
{
	if (samplers->companions)
		companions_clear(samplers->companions);
	while (samplers->all.count)
		remove_last(samplers);
	vec_free(&samplers->all);
}
