// SPDX-License-Identifier: GPL-2.0-or-later
/* Which NUMA node a CPU is on, and which one holds an address. */
#pragma once

#include "format/recording.h"
#include "report/traffic.h"

struct cpu_node {
	u32 key, node;
};

struct nodes {
	u32_vec ids; /* sorted */
	HASHMAP(struct cpu_node) cpus;
	VEC(struct memory_range) ranges; /* by start */
	VEC(struct page_node) pages;	 /* by process, address and time */
	u64 page_size;
	bool only_one;
};

void nodes_init(struct nodes *nodes, const struct recording *recording, u64 page_size);
int node_of_cpu(const struct nodes *nodes, u32 cpu);
int node_of_memory(const struct nodes *nodes, const struct sample *sample, u64 address);
void nodes_free(struct nodes *nodes);
