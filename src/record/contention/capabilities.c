// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/capabilities.h"

#include "events/event.h"
#include "os/sysfs.h"
#include "record/contention/choice.h"
#include "record/contention/pmu_test.h"
#include "tracer/ptrace/helper.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>

#define ADD(self, key, title, available, ...)                                                      \
	vec_push(&(self)->all,                                                                     \
		 { key, title, available, pool_format(&(self)->strings, __VA_ARGS__) })

/* Sets `present` if the machine has such hardware, and permission may be all that is missing. */
static void probe_hardware(struct capabilities *self, const struct scope *scope, bool has_events,
			   bool *present)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = "" };

	for (const struct hardware_backend *const *each = hardware_backends; *each; each++) {
		const struct hardware_backend *backend = *each;
		struct error error;
		enum pmu_result result = test_pmu(backend, &pmus, scope, &error);
		const char *detail = error.message;

		if (result == PMU_WORKS)
			detail = "sampled a test loop, with the right addresses";
		else if (result == PMU_REFUSED && !has_events)
			detail = "needs perf events";
		ADD(self, backend->name, backend->title, result == PMU_WORKS, "%s", detail);
		*present |= result == PMU_REFUSED;
		if ((result == PMU_WORKS || result == PMU_SILENT) && !self->backend)
			self->backend = backend->name;
	}
}

static void add_watchpoints(struct capabilities *self, u64 perf_cost, u64 ptrace_cost)
{
	u64 cost = perf_cost ?: ptrace_cost;

	if (cost)
		ADD(self, "watchpoints", "Watchpoints", true, "%" PRIu64 " us a hit, through %s",
		    cost / MICROSECOND, perf_cost ? "perf events" : "ptrace");
	else
		ADD(self, "watchpoints", "Watchpoints", false,
		    "they do not fire here, so reports rest on samples alone");
}

static bool probe_preload(struct capabilities *self)
{
	CLEANUP(scope_free) struct scope scope = {};
	struct error error;
	bool fits = scope_resolve(&scope, &error) && preload_fits(&scope, nullptr, &error);

	ADD(self, "preload", "Sampling library", fits, "%s",
	    fits ? "works on programs that memc2c starts, if they load glibc" : error.message);
	return fits;
}

static void probe_ptrace(struct capabilities *self, u64 *trap_cost)
{
	int refusal = arch_of_host() ? ptrace_try(arch_of_host(), trap_cost) : ENOSYS;
	long yama = sysfs_number(-1, "/proc/sys/kernel/yama/ptrace_scope");
	struct error error;

	if (!arch_of_host())
		error_set(&error, 0, "needs x86-64 or arm64");
	else if (refusal)
		ptrace_explain(&error, refusal, "", 0);
	ADD(self, "ptrace", "ptrace", !refusal, "%s",
	    refusal ? error.message : "works on programs that memc2c starts");
	ptrace_explain(&error, EPERM, "", 1);

	bool may_attach = yama <= 0 || (yama < 3 && !geteuid());

	ADD(self, "yama", "Attaching (Yama)", may_attach, "%s",
	    may_attach ? "nothing forbids ptrace of running processes" : error.message);
}

static void probe_scheduler(struct capabilities *self)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = "" };
	AUTO_VEC event_specs specs = {};
	struct error error;
	bool parsed =
		parse_events(&pmus, "sched:sched_switch,sched:sched_stat_sleep", &specs, &error);
	AUTO_CLOSE int fd = parsed && !specs.items->obstacle
				    ? event_open(&specs.items->attr, -1, sched_getcpu(), -1)
				    : -1;
	const char *detail = "sched_switch, wake-ups and sched_stat_*";

	if (fd < 0)
		detail = "need root; without them `sched record` cannot tell who woke a thread";
	else if (specs.items[1].obstacle)
		detail = "sched_switch and wake-ups; this kernel has no sched_stat_*";
	else if (sysfs_number(0, "/proc/sys/kernel/sched_schedstats") != 1)
		detail =
			"sched_switch and wake-ups; for sched_stat_*, set kernel.sched_schedstats=1";
	ADD(self, "sched_tracepoints", "Scheduler tracepoints", fd >= 0, "%s", detail);
}

static void add_limits(struct capabilities *self, const struct topology *topology)
{
	long pool = sysfs_number(0, "/proc/sys/kernel/perf_event_mlock_kb") *
		    (long)topology->cpus.count;
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	ADD(self, "numa", "NUMA", topology->nodes > 1, "%u node%s, %zu CPUs, %u-byte lines",
	    topology->nodes, plural(topology->nodes), topology->cpus.count, topology->line_size);
	if (limit.rlim_cur == RLIM_INFINITY)
		ADD(self, "locked_memory", "Locked memory", true, "unlimited");
	else
		ADD(self, "locked_memory", "Locked memory", pool || limit.rlim_cur,
		    "%ld KiB for perf rings, and %ju KiB more by ulimit -l", pool,
		    (uintmax_t)limit.rlim_cur / 1024);
}

static void suggest_unlock(struct capabilities *self, int denial, bool has_hardware)
{
	bool uses_hardware =
		self->backend && !equal(self->backend, "perf") && !equal(self->backend, "preload");

	if (denial == EPERM)
		self->unlock = "docker run --cap-add PERFMON ...";
	else if (denial == EACCES)
		self->unlock = "sudo sysctl kernel.perf_event_paranoid=2";
	else if (!denial && has_hardware && !uses_hardware && geteuid())
		self->unlock = "sudo sysctl kernel.perf_event_paranoid=0";
	if (self->unlock)
		self->unlocks = has_hardware ? "hardware sampling"
					     : "perf events, which work on any program and with -p";
}

void capabilities_probe(struct capabilities *capabilities)
{
	/* Events on ourselves that would start at an exec, so they never do. */
	CLEANUP(scope_free) struct scope scope = { .launched = getpid() };
	struct error error = {};
	struct tracer *tracer =
		scope_resolve(&scope, &error)
			? perf_tracer_open(
				  &(struct tracer_options){ arch_of_host(), &scope, false }, &error)
			: nullptr;
	bool has_hardware = false;
	u64 ptrace_cost = 0;

	*capabilities = (struct capabilities){};
	probe_hardware(capabilities, &scope, tracer != nullptr, &has_hardware);
	ADD(capabilities, "perf_events", "perf events", tracer, "%s",
	    !tracer ? error.message
		    : pool_format(&capabilities->strings, "kernel.perf_event_paranoid is %ld",
				  sysfs_number(2, "/proc/sys/kernel/perf_event_paranoid")));

	if (tracer)
		tracer->time_traps(tracer);

	u64 perf_cost = tracer ? tracer->trap_cost : 0;
	int denial = tracer ? 0 : error.code;

	if (!capabilities->backend && tracer && arch_of_host())
		capabilities->backend = "perf";
	if (tracer)
		tracer->close(tracer);
	if (probe_preload(capabilities) && !capabilities->backend)
		capabilities->backend = "preload";
	probe_ptrace(capabilities, &ptrace_cost);
	add_watchpoints(capabilities, perf_cost, ptrace_cost);
	probe_scheduler(capabilities);
	add_limits(capabilities, &scope.topology);
	suggest_unlock(capabilities, denial, has_hardware);
}

void capabilities_free(struct capabilities *capabilities)
{
	vec_free(&capabilities->all);
	pool_free(&capabilities->strings);
}
