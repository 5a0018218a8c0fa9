// SPDX-License-Identifier: GPL-2.0-or-later
/* The machine's CPUs, NUMA nodes and cache line size. */
#pragma once

#include "format/rows.h"
#include "util/error.h"
#include "util/vec.h"

enum {
	DEFAULT_LINE_SIZE = 64,
	MAX_LINE_SIZE = 256
};

struct online_cpu {
	u32 id, node;
};

struct topology {
	VEC(struct online_cpu) cpus;
	u32 nodes, line_size;
};

static inline bool line_size_is_valid(u64 size)
{
	return size >= 32 && size <= MAX_LINE_SIZE && powerof2(size);
}

bool topology_read(struct topology *topology, const char *root, struct error *error);
/* nullptr if the CPU is not online. */
const struct online_cpu *topology_cpu(const struct topology *topology, u32 id);
/* Appends the CPUs that a process may run on; pid 0 is ours. */
void list_usable_cpus(u32 pid, u32_vec *cpus);
/* Puts one thread of each core first, then the second of each, and so on. */
void order_cpus_by_core(const char *root, u32_vec *cpus);
/* Gives the sink each node's ranges of physical memory. */
void describe_memory_blocks(const char *root, struct sink *sink);
void topology_free(struct topology *topology);
