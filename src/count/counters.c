// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses each event's source, and opens its descriptors. */
#include "count/counters.h"
#include "events/event.h"
#include "events/event_names.h"
#include "os/sysfs.h"
#include "util/clock.h"
#include <errno.h>
#include <sys/ioctl.h>

enum {
	EXIT_RING_SIZE = 32 << 10,
	SWITCH_RING_SIZE = 128 << 10
};

static const char *group_label(struct counters *counters, u32 cpu)
{
	const char *root = counters->scope->root;
	AUTO_FREE char *folder = format("%s/sys/devices/system/cpu/cpu%u/topology", root, cpu);

	if (counters->by == BY_CPU)
		return pool_format(&counters->strings, "CPU%u", cpu);
	if (counters->by == BY_NODE)
		return pool_format(&counters->strings, "N%u",
				   topology_cpu(&counters->scope->topology, cpu)->node);
	long socket = MAX(sysfs_number(0, "%s/physical_package_id", folder), 0);

	if (counters->by == BY_SOCKET)
		return pool_format(&counters->strings, "S%ld", socket);
	return pool_format(&counters->strings, "S%ld-D%ld-C%ld", socket,
			   MAX(sysfs_number(0, "%s/die_id", folder), 0),
			   sysfs_number(cpu, "%s/core_id", folder));
}

static void group_cpus(struct counters *counters)
{
	vec_each (cpu, &counters->scope->cpus) {
		struct cpu_group *first = hashmap_get(&counters->groups, *cpu), *own = first;

		own->label = group_label(counters, *cpu);
		for (first = counters->groups.items; first->label != own->label;)
			first++;
		own->first = first->key;
		first->size++;
	}
}

u32 counters_row(const struct counters *counters, u32 tid, int cpu)
{
	const struct cpu_group *group = hashmap_find(&counters->groups, cpu);

	if (counters->by == BY_THREAD)
		return tid;
	return group ? group->first : 0;
}

static bool starts_at_exec(const struct counters *counters)
{
	return !scope_is_attached(counters->scope) && !counters->delayed;
}

static int group_leader(const struct counters *counters, struct counter member)
{
	const struct event_spec *spec = &counters->events.items[member.event].spec;

	for (size_t i = 0; spec->group && i < counters->open.count; i++) {
		const struct counter *other = &counters->open.items[i];
		const struct event_spec *its = &counters->events.items[other->event].spec;

		if (its->group == spec->group && other->cpu == member.cpu &&
		    other->tid == member.tid && other->is_total == member.is_total &&
		    (!its->pmu || !spec->pmu || its->pmu == spec->pmu))
			return other->fd;
	}
	return -1;
}

static bool open_descriptor(const struct counters *counters, struct counter *counter,
			    struct perf_event_attr attr, int leader, bool enabled)
{
	attr.sample_period = attr.freq = attr.precise_ip = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.inherit = counter->tid != (u32)-1 && !counters->no_inherit &&
		       (counters->by != BY_THREAD || counter->is_total);
	attr.inherit_stat = counter->is_total;
	attr.enable_on_exec = !enabled && counter->tid != (u32)-1 && starts_at_exec(counters);
	attr.disabled = !enabled;
	counter->fd = event_open(&attr, (pid_t)counter->tid, counter->cpu, leader);
	return counter->fd >= 0;
}

static bool open_counter(struct counters *counters, struct counter counter, bool enabled)
{
	if (!open_descriptor(counters, &counter, counters->events.items[counter.event].spec.attr,
			     group_leader(counters, counter), enabled))
		return errno == ESRCH;
	struct counter *kept = vec_push(&counters->open, counter);

	/* One ring each: the kernel keeps exiting threads apart only within an event. */
	return !kept->is_total || ring_map(&kept->exits, kept->fd, EXIT_RING_SIZE);
}

static bool open_clocks(struct counters *counters)
{
	bool needed = false;

	vec_each (counter, &counters->open)
		needed |= counter->is_total &&
			  event_may_multiplex(&counters->events.items[counter->event].spec);
	if (!needed)
		return true;
	vec_each (cpu, &counters->scope->cpus) {
		struct counter *clock = vec_push(
			&counters->clocks,
			{ .cpu = (int)*cpu, .tid = counters->scope->launched, .is_total = true });

		if (!open_descriptor(counters, clock,
				     event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), -1,
				     false) ||
		    !ring_map(&clock->exits, clock->fd, EXIT_RING_SIZE))
			return false;
	}
	return true;
}

bool counters_add_thread(struct counters *counters, u32 tid, bool enabled)
{
	for (u32 i = 0; i < counters->events.count; i++)
		if (counters->events.items[i].source == COUNT_BY_PERF &&
		    !open_counter(counters, (struct counter){ .cpu = -1, .event = i, .tid = tid },
				  enabled))
			return false;
	return true;
}

static void close_counter(struct counter *counter)
{
	ring_unmap(&counter->exits);
	close(counter->fd);
}

static bool open_everywhere(struct counters *counters, u32 index, const u32_vec *tids)
{
	struct counted_event *event = &counters->events.items[index];
	const struct pmu *pmu = event->spec.pmu;
	bool by_thread = counters->by == BY_THREAD,
	     is_total = by_thread && !scope_is_attached(counters->scope) && !counters->no_inherit;
	/* The kernel gives an inherited event a ring only if it is bound to a CPU. */
	bool bound = is_total ||
		     (!by_thread && (counters->scope->whole_cpus || counters->by != BY_NOTHING));
	const u32_vec anywhere = { (u32[]){ -1 }, 1, 1 };
	size_t before = counters->open.count;

	vec_each (cpu, bound ? &counters->scope->cpus : &anywhere)
		vec_each (tid, tids) {
			if (bound && pmu && pmu->cpus.count && !u32_vec_has(&pmu->cpus, *cpu))
				continue;
			if (open_counter(counters,
					 (struct counter){ .cpu = (int)*cpu,
							   .event = index,
							   .tid = *tid,
							   .is_total = is_total },
					 false))
				continue;
			int code = errno;

			while (counters->open.count > before)
				close_counter(&counters->open.items[--counters->open.count]);
			errno = code;
			return false;
		}
	return true;
}

static bool happens_in_kernel(const struct event_spec *spec)
{
	return event_is(spec, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is(spec, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool follow_threads(struct counters *counters, struct error *error)
{
	if (counters->follows)
		return true;
	counters->follows =
		stream_open(&counters->stream, counters->scope, SWITCH_RING_SIZE, error);
	if (!counters->follows)
		stream_close(&counters->stream);
	return counters->follows;
}

static bool follow_switches(struct counters *counters)
{
	struct error ignored;

	return counters->switches.fds.count ||
	       (!counters->no_inherit && follow_threads(counters, &ignored) &&
		stream_add_switches(&counters->stream, &counters->switches,
				    starts_at_exec(counters), &ignored));
}

/* Without privilege, the kernel's part of an event is hidden. Some events have no other. */
static enum count_source source_without_privilege(struct counters *counters, u32 index,
						  const u32_vec *tids)
{
	struct event_spec *spec = &counters->events.items[index].spec;
	bool accounted = figure_of_event(spec) != FIGURE_COUNT && counters->by <= BY_THREAD &&
			 !counters->no_inherit;
	bool usage_is_exact = counters->by == BY_NOTHING && !counters->read_while_running &&
			      starts_at_exec(counters);

	if (happens_in_kernel(spec) && !(accounted && usage_is_exact) && follow_switches(counters))
		return COUNT_BY_SWITCH_RECORDS;
	if (!happens_in_kernel(spec) && spec->attr.type != PERF_TYPE_TRACEPOINT &&
	    !event_is(spec, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES)) {
		spec->attr.exclude_kernel = spec->attr.exclude_hv = 1;
		if (open_everywhere(counters, index, tids)) {
			const char *modifier = strchr(spec->name, '/') ? "u" : ":u";

			if (!event_is_clock(spec))
				spec->name = pool_format(&counters->strings, "%s%s", spec->name,
							 modifier);
			return COUNT_BY_PERF;
		}
	}
	return accounted ? COUNT_BY_ACCOUNTING : COUNT_UNSUPPORTED;
}

/* The kernel charges a delay to whoever runs when it ends, so these are sampled and sorted out by
 * us. */
static bool follow_delays(struct counters *counters, struct counted_event *event,
			  struct error *error)
{
	for (event->delay = POINT_STAT_SLEEP; event->delay < POINT_COUNT; event->delay++) {
		struct traced_point *traced = &counters->delays[event->delay];

		if (!starts_with(event->spec.name, "sched:") ||
		    !equal(event->spec.name + strlen("sched:"), sched_point_names[event->delay]))
			continue;
		traced->event.deliver = counters_take_delay;
		traced->owner = counters;
		if (sysfs_number(0, "/proc/sys/kernel/sched_schedstats") != 1)
			event->spec.obstacle =
				"delays need `sudo sysctl kernel.sched_schedstats=1`";
		else if (traced->point.id ||
			 (follow_threads(counters, error) &&
			  trace_point(&counters->stream, traced, event->delay, true, error)))
			event->source = COUNT_BY_DELAYS;
		else
			event->spec.obstacle = pool_add(&counters->strings, error->message);
		return true;
	}
	return false;
}

static bool open_event(struct counters *counters, u32 index, const u32_vec *tids,
		       struct error *error)
{
	struct counted_event *event = &counters->events.items[index];
	struct event_spec *spec = &event->spec;
	bool whole_cpus = counters->scope->whole_cpus;

	if (spec->obstacle || (!whole_cpus && follow_delays(counters, event, error)))
		return true;
	if (spec->attr.type == EVENT_TYPE_TOOL) {
		if (whole_cpus && spec->attr.config != TOOL_DURATION)
			spec->obstacle = "it belongs to processes, not to CPUs";
		else
			event->source = figure_of_event(spec) == FIGURE_COUNT ? COUNT_BY_US
									      : COUNT_BY_ACCOUNTING;
		return true;
	}
	if (open_everywhere(counters, index, tids)) {
		event->source = COUNT_BY_PERF;
		return true;
	}
	int code = errno;
	bool denied = code == EACCES || code == EPERM || code == ENOSYS;

	if (denied && !whole_cpus && !spec->has_privilege_modifier) {
		event->source = source_without_privilege(counters, index, tids);
		code = errno;
	}
	event_explain(error, code, counters->scope->root, whole_cpus || !spec->attr.exclude_kernel);
	if (event->source == COUNT_UNSUPPORTED)
		spec->obstacle = pool_add(&counters->strings, error->message);
	return code != EMFILE && !(denied && whole_cpus);
}

static void add_event(struct counters *counters, const struct event_spec *spec)
{
	struct counted_event *event =
		vec_push(&counters->events, { .spec = *spec, .family = counters->events.count });

	if (event > counters->events.items && spec->pmu && spec->pmu->is_core &&
	    event[-1].spec.pmu != spec->pmu && event[-1].spec.pmu &&
	    event_is(&event[-1].spec, spec->attr.type, (u32)spec->attr.config))
		event->family = event[-1].family;
	if (event_is_clock(spec)) {
		event->spec.unit = "msec";
		event->spec.scale = 1e-6;
	} else if (spec->attr.type == EVENT_TYPE_TOOL) {
		event->spec.unit = spec->attr.config == TOOL_PEAK_MEMORY ? "bytes" : "ns";
	}
}

bool counters_open(struct counters *counters, const event_specs *specs, struct error *error)
{
	const struct scope *scope = counters->scope;
	AUTO_VEC u32_vec tids = {};
	struct error ignored;

	counters->sink.take = counters_take_thread_row;
	if (counters->by > BY_THREAD)
		group_cpus(counters);
	if (counters->by == BY_THREAD)
		scope_descendants(scope, &tids);
	else
		scope_threads(scope, &tids);
	vec_each (spec, specs)
		add_event(counters, spec);
	for (u32 i = 0; i < specs->count; i++) {
		if (!open_event(counters, i, &tids, error))
			return false;
		counters->accounts |= counters->events.items[i].source >= COUNT_BY_ACCOUNTING &&
				      !scope->whole_cpus;
	}
	vec_each (tid, &tids)
		if (scope_is_attached(scope))
			hashmap_get(&counters->threads, *tid);
	if (counters->by != BY_THREAD)
		return true;
	if (!open_clocks(counters))
		return event_explain(error, errno, scope->root, false);
	follow_threads(counters, &ignored);
	/*
	 * The kernel swaps the counters of threads whose events are alike, pairing them by an order
	 * that differs in the first thread. An event that is not inherited keeps that thread out of
	 * it.
	 */
	struct perf_event_attr dummy = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	counters->anchor = scope->launched ? event_open(&dummy, scope->launched, -1, -1) : -1;
	vec_each (tid, &tids) {
		struct thread_stat stat;

		if (read_thread_stat(*tid, *tid, &stat))
			counters_take_thread_row(&counters->sink, TABLE_TASKS,
						 &(struct task_row){ .name = stat.name,
								     .tid = *tid,
								     .change = TASK_NAME },
						 1);
	}
	return scope_is_attached(scope) || counters->no_inherit || !counters->read_while_running ||
	       counters_add_thread(counters, scope->launched, false) ||
	       event_explain(error, errno, scope->root, false);
}

void counters_start(struct counters *counters)
{
	if (!starts_at_exec(counters)) {
		counters_tend(counters);
		if (counters->accounts)
			accounting_look(&counters->accounting, counters->scope, true);
		vec_each (counter, &counters->open)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
		vec_each (clock, &counters->clocks) /* last, so that no count looks multiplexed */
			ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
		stream_enable(&counters->switches, true);
	}
	counters->started = now();
}

void counters_close(struct counters *counters)
{
	vec_each (counter, &counters->open)
		close_counter(counter);
	vec_each (clock, &counters->clocks)
		close_counter(clock);
	if (counters->anchor > 0)
		close(counters->anchor);
	for (int i = 0; i < POINT_COUNT; i++)
		stream_close_event(&counters->delays[i].event);
	stream_close_event(&counters->switches);
	if (counters->follows)
		stream_close(&counters->stream);
	vec_free(&counters->events);
	vec_free(&counters->open);
	vec_free(&counters->clocks);
	hashmap_free(&counters->groups);
	hashmap_free(&counters->threads);
	hashmap_free(&counters->names);
	hashmap_free(&counters->accounting.threads);
	hashmap_free(&counters->settled);
	pool_free(&counters->strings);
}
