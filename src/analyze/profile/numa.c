// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/profile/numa.h"

enum {
	MAX_NODES = 1024
};

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct memory_range *)a)->start,
		       ((const struct memory_range *)b)->start);
}

static int by_page(const struct page_node *x, const struct page_node *y)
{
	return COMPARE(x->pid, y->pid) ?: COMPARE(x->address, y->address);
}

static int by_page_and_time(const void *a, const void *b)
{
	return by_page(a, b)
		       ?: COMPARE(((const struct page_node *)a)->time,
				  ((const struct page_node *)b)->time);
}

static void add_id(struct nodes *nodes, u32 node)
{
	if (node < MAX_NODES)
		u32_vec_add(&nodes->ids, node);
}

void nodes_init(struct nodes *nodes, const struct recording *recording, u64 page_size)
{
	*nodes = (struct nodes){ .page_size = page_size };
	vec_append(&nodes->ranges, recording->memory.items, recording->memory.count);
	vec_append(&nodes->pages, recording->pages.items, recording->pages.count);
	vec_sort(&nodes->ranges, by_start);
	vec_sort(&nodes->pages, by_page_and_time);
	vec_each (cpu, &recording->cpus) {
		hashmap_get(&nodes->cpus, cpu->cpu)->node = cpu->node;
		add_id(nodes, cpu->node);
	}
	/* A node can have memory and no CPU. */
	vec_each (range, &nodes->ranges)
		add_id(nodes, range->node);
	vec_each (page, &nodes->pages)
		add_id(nodes, page->node);
	vec_sort(&nodes->ids, compare_u32);
	nodes->only_one = nodes->ids.count == 1 && recording_number(recording, "nodes") == 1;
}

int node_of_cpu(const struct nodes *nodes, u32 cpu)
{
	const struct cpu_node *found = hashmap_find(&nodes->cpus, cpu);

	return found ? (int)found->node : nodes->only_one ? (int)nodes->ids.items[0] : UNKNOWN_NODE;
}

int node_of_memory(const struct nodes *nodes, const struct sample *sample, u64 address)
{
	if (nodes->only_one)
		return (int)nodes->ids.items[0];

	size_t below = sample->physical ? vec_partition_point(&nodes->ranges, range,
							      range->start <= sample->physical)
					: 0;

	if (below && sample->physical - nodes->ranges.items[below - 1].start <
			     nodes->ranges.items[below - 1].size)
		return (int)nodes->ranges.items[below - 1].node;

	/* The last look at the page before the sample, or else the first after it. */
	const struct page_node key = { .time = sample->time,
				       .address = address / nodes->page_size * nodes->page_size,
				       .pid = sample->pid };

	below = vec_partition_point(&nodes->pages, page, by_page_and_time(page, &key) <= 0);
	if (below && !by_page(&nodes->pages.items[below - 1], &key))
		return (int)nodes->pages.items[below - 1].node;
	return below < nodes->pages.count && !by_page(&nodes->pages.items[below], &key)
		       ? (int)nodes->pages.items[below].node
		       : UNKNOWN_NODE;
}

void nodes_free(struct nodes *nodes)
{
	vec_free(&nodes->ids);
	hashmap_free(&nodes->cpus);
	vec_free(&nodes->ranges);
	vec_free(&nodes->pages);
}
