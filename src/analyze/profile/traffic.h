// SPDX-License-Identifier: GPL-2.0-or-later
/* All of a run's samples, contended or not, summed by instruction and memory, and by node. */
#pragma once

#include "analyze/profile/profile.h"

enum {
	MEMORY_ACCESSES = UINT32_MAX
}; /* in place of an event's id */

/* What one instruction did in one piece of memory, which is taken to be one object. */
struct traffic_bucket {
	struct {
		u64 ip, line;
		u32 code_mapping, data_mapping, event, tid;
	} key;
	struct access example; /* the first remote one, if any was */
	struct traffic_sums sums;
};

struct traffic {
	HASHMAP(struct traffic_bucket) buckets;
	node_matrix matrix;
};

void traffic_add(struct traffic *traffic, const struct profile *profile,
		 const struct access *access);
void traffic_sums_add(struct traffic_sums *sums, const struct traffic_sums *more);
void traffic_free(struct traffic *traffic);
