// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of /proc, sysfs and cgroups. */
#include "fuzzer.h"

#include "events/event_spec.h"
#include "format/sched_points.h"
#include "os/cgroup.h"
#include "os/procfs.h"
#include "os/sysfs.h"
#include "os/topology.h"
#include "tracer/preload/mailbox.h"

void fuzz_proc(const u8 *bytes, size_t size)
{
	const u32 pid = NO_SUCH_PROCESS;
	AUTO_VEC u32_vec pids = {};

	use_fake_files(bytes, size);
	read_thread_stat(pid, pid, &(struct thread_stat){});
	read_thread_totals(pid, &(struct thread_totals){});
	process_of_thread(pid);
	thread_is_off_limits(pid, pid);
	count_seccomp_filters(pid, pid);
	list_children(pid, pid, &pids);
	describe_mappings(pid, 0, reading_sink());
	runnable_threads();
	use_real_files();
}

static void read_machine(void)
{
	CLEANUP(topology_free) struct topology topology;
	AUTO_VEC u32_vec cpus = {};
	struct error error;

	topology_read(&topology, "/nonexistent", &error);
	vec_append(&cpus, ((u32[]){ 0, 1, 2, 3 }), 4);
	order_cpus_by_core("/nonexistent", &cpus);
}

/* The PMU has the event `a` and the terms `event` and `umask`, if the input describes them. */
static void read_pmu(void)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = "/nonexistent", .loaded = true };
	AUTO_VEC event_specs specs = {};
	struct error error;

	vec_push(&pmus.all, { .name = "cpu", .directory = "/nonexistent", .is_core = true });
	parse_events(&pmus, "cpu/a/,cpu/a,umask=1/", &specs, &error);
}

void fuzz_sysfs(const u8 *bytes, size_t size)
{
	AUTO_FREE char *group = text_of_input(bytes, size);
	AUTO_VEC u32_vec pids = {};
	struct error error;

	use_fake_files(bytes, size);
	read_machine();
	read_pmu();
	free(cgroup_folder(group, &error));
	cgroup_processes("/nonexistent", &pids);
	use_real_files();
	sched_point_parse(POINT_SWITCH, bytes, size);
}
