// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/scope.h"

#include "os/procfs.h"
#include "os/sysfs.h"

/* Appends the CPUs of the process's cpuset. Unlike its affinity, that is a limit it cannot leave.
 */
static bool read_cpuset(const char *root, const char *process, u32_vec *cpus)
{
	AUTO_FREE char *group = sysfs_read("%s/proc/%s/cpuset", root, process);

	if (!group)
		return false;

	AUTO_FREE char *list = sysfs_read("%s/sys/fs/cgroup%s/cpuset.cpus.effective", root, group);

	if (!list) /* version 1 of cgroups */
		list = sysfs_read("%s/sys/fs/cgroup/cpuset%s/cpuset.effective_cpus", root, group);
	return is_set(list) && parse_cpu_list(list, cpus);
}

/* Appends the CPUs that cpusets allow the scope. False if no limit is known. */
static bool read_cpusets(const struct scope *scope, u32_vec *allowed)
{
	bool limited = !scope->whole_cpus && !scope->tids.count &&
		       (scope->pids.count || read_cpuset(scope->root, "self", allowed));

	vec_each (pid, &scope->pids) {
		AUTO_FREE char *process = format("%u", *pid);

		limited = limited && read_cpuset(scope->root, process, allowed);
	}
	return limited;
}

static void choose_cpus(struct scope *scope)
{
	AUTO_VEC u32_vec allowed = {};
	bool limited = read_cpusets(scope, &allowed);

	vec_each (cpu, &scope->topology.cpus)
		if (!limited || u32_vec_has(&allowed, cpu->id))
			vec_push(&scope->cpus, cpu->id);
	scope->is_confined = scope->cpus.count < scope->topology.cpus.count;
}

bool scope_has_gained_cpus(const struct scope *scope)
{
	AUTO_VEC u32_vec allowed = {};

	if (!scope->is_confined || !read_cpusets(scope, &allowed))
		return false;
	vec_each (cpu, &allowed)
		if (topology_cpu(&scope->topology, *cpu) && !u32_vec_has(&scope->cpus, *cpu))
			return true;
	return false;
}

static bool check_processes(struct scope *scope, struct error *error)
{
	AUTO_VEC u32_vec given = scope->pids;

	scope->pids = (u32_vec){};
	vec_each (id, &given) {
		u32 pid = process_of_thread(*id);

		if (!pid)
			return fail(error, "there is no process %u", *id);
		u32_vec_add(&scope->pids, pid);
	}
	vec_each (tid, &scope->tids)
		if (!process_of_thread(*tid))
			return fail(error, "there is no thread %u", *tid);
	return true;
}

bool scope_resolve(struct scope *scope, struct error *error)
{
	AUTO_VEC u32_vec given = scope->cpus;

	scope->root = scope->root ?: "";
	scope->cpus = (u32_vec){};
	if (scope->whole_cpus && (scope->pids.count || scope->tids.count))
		return fail(error,
			    "observe either whole CPUs (-a, -C) or processes (-p), not both");
	if (!topology_read(&scope->topology, scope->root, error) || !check_processes(scope, error))
		return false;
	vec_each (cpu, &given) {
		if (!topology_cpu(&scope->topology, *cpu))
			return fail(
				error,
				"CPU %u is offline or does not exist; see /sys/devices/system/cpu/online",
				*cpu);
		u32_vec_add(&scope->cpus, *cpu);
	}
	if (!given.count)
		choose_cpus(scope);
	return scope->cpus.count ||
	       fail(error, "none of the CPUs that the program may use is online");
}

void scope_threads(const struct scope *scope, u32_vec *tids)
{
	if (scope->whole_cpus || !scope_is_attached(scope))
		vec_push(tids, scope->whole_cpus ? (u32)-1 : (u32)scope->launched);
	vec_each (pid, &scope->pids)
		list_threads(*pid, tids);
	vec_each (tid, &scope->tids)
		u32_vec_add(tids, *tid);
}

static bool is_alive(u32 tid, bool any_thread)
{
	AUTO_VEC u32_vec threads = {};
	struct thread_stat stat;

	if (!read_thread_stat(tid, tid, &stat))
		return false;
	if (stat.state == 'Z' && any_thread)
		list_threads(tid, &threads);
	return stat.state != 'Z' || threads.count > 1;
}

bool scope_is_alive(const struct scope *scope)
{
	vec_each (pid, &scope->pids)
		if (is_alive(*pid, true))
			return true;
	vec_each (tid, &scope->tids)
		if (is_alive(*tid, false))
			return true;
	return !scope->pids.count && !scope->tids.count;
}

void scope_free(struct scope *scope)
{
	topology_free(&scope->topology);
	vec_free(&scope->pids);
	vec_free(&scope->tids);
	vec_free(&scope->cpus);
}

static void list_family(const struct scope *scope, u32_vec *pids, u32_vec *tids)
{
	bool launched = !scope_is_attached(scope);

	if (scope->whole_cpus)
		list_processes(pids);
	else if (launched)
		vec_push(pids, scope->launched);
	vec_append(pids, scope->pids.items, scope->pids.count);
	for (size_t next = 0; next < pids->count; next++) {
		size_t first = tids->count;

		list_threads(pids->items[next], tids);
		for (size_t i = first; launched && i < tids->count; i++)
			list_children(pids->items[next], tids->items[i], pids);
	}
}

void scope_descendants(const struct scope *scope, u32_vec *tids)
{
	AUTO_VEC u32_vec pids = {};

	list_family(scope, &pids, tids);
	vec_each (tid, &scope->tids)
		u32_vec_add(tids, *tid);
}

void scope_processes(const struct scope *scope, u32_vec *pids)
{
	AUTO_VEC u32_vec tids = {};

	list_family(scope, pids, &tids);
}
