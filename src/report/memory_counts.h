// SPDX-License-Identifier: GPL-2.0-or-later
/* Hardware samples by class. */
#pragma once

#include "format/data_source.h"

struct memory_counts {
	u64 samples[MEMORY_CLASSES], latency[MEMORY_CLASSES];
	u64 locked;
};

/* `sample` stands for `count` that are alike, and has the sum of their latencies. */
static inline void counts_add_samples(struct memory_counts *counts, const struct sample *sample,
				      enum memory_class class, u64 count)
{
	counts->samples[class] += count;
	counts->latency[class] += sample->latency;
	counts->locked += count * (!!class & !!(sample->kind & ACCESS_ATOMIC));
}

static inline void counts_add_sample(struct memory_counts *counts, const struct sample *sample,
				     enum memory_class class)
{
	counts_add_samples(counts, sample, class, 1);
}

static inline void counts_add(struct memory_counts *counts, const struct memory_counts *more)
{
	for (size_t class = 0; class < MEMORY_CLASSES; class ++) {
		counts->samples[class] += more->samples[class];
		counts->latency[class] += more->latency[class];
	}
	counts->locked += more->locked;
}

static inline u64 sum_classes(const u64 *by_class, enum memory_class first, enum memory_class last)
{
	u64 sum = 0;

	for (enum memory_class class = first; class <= last; class ++)
		sum += by_class[class];
	return sum;
}

static inline u64 counts_loads(const struct memory_counts *counts)
{
	return sum_classes(counts->samples, LOAD_L1, LOAD_UNKNOWN);
}

static inline u64 counts_stores(const struct memory_counts *counts)
{
	return sum_classes(counts->samples, STORE_HIT, STORE_UNKNOWN);
}

static inline u64 counts_peer(const struct memory_counts *counts)
{
	return counts->samples[LOAD_LOCAL_PEER] + counts->samples[LOAD_REMOTE_PEER];
}

static inline u64 counts_load_latency(const struct memory_counts *counts)
{
	return sum_classes(counts->latency, LOAD_L1, LOAD_UNKNOWN);
}

/* In cycles. */
static inline double counts_mean_latency(const struct memory_counts *counts)
{
	return (double)counts_load_latency(counts) / (double)MAX(counts_loads(counts), 1);
}

/* The mean of one class, in cycles. */
static inline double counts_class_latency(const struct memory_counts *counts,
					  enum memory_class class)
{
	return (double)counts->latency[class] / (double)MAX(counts->samples[class], 1);
}
