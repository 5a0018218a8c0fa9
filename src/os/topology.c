// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/topology.h"

#include "os/sysfs.h"

#include <glob.h>
#include <sched.h>

static void read_list(u32_vec *members, const char *root, const char *name)
{
	AUTO_FREE char *text = sysfs_read("%s/sys/devices/system/%s", root, name);

	if (!parse_cpu_list(text, members))
		members->count = 0;
}

static void assign_node(struct topology *topology, const char *root, u32 node)
{
	AUTO_FREE char *name = format("node/node%u/cpulist", node);
	AUTO_VEC u32_vec members = {};

	read_list(&members, root, name);
	vec_each (cpu, &topology->cpus)
		if (u32_vec_has(&members, cpu->id))
			cpu->node = node;
}

bool topology_read(struct topology *topology, const char *root, struct error *error)
{
	AUTO_VEC u32_vec cpus = {}, nodes = {};

	*topology = (struct topology){};
	read_list(&cpus, root, "cpu/online");
	if (!cpus.count)
		return fail(error, "cannot read %s/sys/devices/system/cpu/online; mount /sys",
			    root);
	vec_each (cpu, &cpus)
		vec_push(&topology->cpus, { .id = *cpu });

	read_list(&nodes, root, "node/online");
	topology->nodes = MAX(nodes.count, 1);
	vec_each (node, &nodes)
		assign_node(topology, root, *node);

	long size =
		sysfs_number(0, "%s/sys/devices/system/cpu/cpu%u/cache/index0/coherency_line_size",
			     root, cpus.items[0]);
	/* Many arm64 machines describe no caches in sysfs, but the C library can ask the CPU. */
	if (!size && !*root)
		size = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
	topology->line_size = line_size_is_valid(size) ? size : DEFAULT_LINE_SIZE;
	return true;
}

const struct online_cpu *topology_cpu(const struct topology *topology, u32 id)
{
	size_t at = vec_partition_point(&topology->cpus, cpu, cpu->id < id);

	return at < topology->cpus.count && topology->cpus.items[at].id == id
		       ? &topology->cpus.items[at]
		       : nullptr;
}

void list_usable_cpus(u32 pid, u32_vec *cpus)
{
	size_t size = CPU_ALLOC_SIZE(MAX_CPUS);
	AUTO_FREE cpu_set_t *set = allocate(size, 1);

	sched_getaffinity((pid_t)pid, size, set);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, size, set))
			vec_push(cpus, cpu);
}

static u32 count_earlier_siblings(const char *root, const u32_vec *cpus, u32 cpu)
{
	AUTO_FREE char *name = format("cpu/cpu%u/topology/thread_siblings_list", cpu);
	AUTO_VEC u32_vec siblings = {};
	u32 count = 0;

	read_list(&siblings, root, name);
	vec_each (sibling, &siblings)
		count += *sibling < cpu && u32_vec_has(cpus, *sibling);
	return count;
}

void order_cpus_by_core(const char *root, u32_vec *cpus)
{
	AUTO_VEC u32_vec ranks = {};

	vec_each (cpu, cpus)
		vec_push(&ranks, count_earlier_siblings(root, cpus, *cpu) * MAX_CPUS + *cpu);
	vec_sort(&ranks, compare_u32);
	cpus->count = 0;
	vec_each (rank, &ranks)
		vec_push(cpus, *rank % MAX_CPUS);
}

void describe_memory_blocks(const char *root, struct sink *sink)
{
	AUTO_FREE char *size_text =
		sysfs_read("%s/sys/devices/system/memory/block_size_bytes", root);
	AUTO_FREE char *pattern = format("%s/sys/devices/system/node/node*/memory[0-9]*", root);
	u64 size = strtoull(size_text ?: "", nullptr, 16);
	glob_t found = {};

	glob(pattern, GLOB_NOSORT, nullptr, &found);
	for (size_t i = 0; size && i < found.gl_pathc; i++) {
		char *rest;
		u32 node = strtoul(found.gl_pathv[i] + strlen(root) +
					   strlen("/sys/devices/system/node/node"),
				   &rest, 10);

		sink_put(sink, TABLE_MEMORY,
			 &(struct memory_range){ strtoull(rest + strlen("/memory"), nullptr, 10) *
							 size,
						 size, node });
	}
	globfree(&found);
}

void topology_free(struct topology *topology)
{
	vec_free(&topology->cpus);
}
