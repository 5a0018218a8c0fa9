// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/traffic.h"

u64 numa_samples(const struct numa *numa, int from, int to)
{
	const struct node_traffic *cell = hashmap_find(&numa->matrix, { from, to });

	return cell ? cell->samples : 0;
}

void numa_free(struct numa *numa)
{
	vec_free(&numa->nodes);
	hashmap_free(&numa->matrix);
}

void breakdown_free(struct breakdown *breakdown)
{
	hashmap_free(&breakdown->functions);
	hashmap_free(&breakdown->objects);
	hashmap_free(&breakdown->threads);
	hashmap_free(&breakdown->remote_objects);
}
