// SPDX-License-Identifier: GPL-2.0-or-later
/* All of a run's samples, contended or not, summed by function, object, thread and node. */
#pragma once

#include "report/location.h"
#include "report/memory_counts.h"
#include "util/hashmap.h"

enum {
	UNKNOWN_NODE = -1
};

struct traffic_sums {
	u64 samples, remote_samples;
	double weight, remote_weight;
	struct memory_counts counts;
};

struct traffic_row {
	const char *key; /* its name */
	struct traffic_sums sums;
	int home_node, user_node; /* of one of its accesses, a remote one if there is any */
	struct first_touch first_touch;
};

typedef HASHMAP(struct traffic_row) traffic_rows;

/* Each table has its heaviest row first. */
struct breakdown {
	traffic_rows functions, objects, threads, remote_objects;
};

struct node_traffic {
	struct {
		i32 from, to;
	} key;
	u64 samples;
	double weight;
};

typedef HASHMAP(struct node_traffic) node_matrix;

struct numa {
	u32_vec nodes; /* sorted */
	bool has_one_node;
	node_matrix matrix;
};

/* The samples from CPUs of one node to memory of another. */
u64 numa_samples(const struct numa *numa, int from, int to);
void numa_free(struct numa *numa);
void breakdown_free(struct breakdown *breakdown);
