// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the hardware says that an access found its data: the kernel's perf_mem_data_src. */
#pragma once

#include "format/rows.h"

/* Each sample has exactly one. */
enum memory_class {
	NOT_MEMORY,
	LOAD_L1,
	LOAD_FILL_BUFFER,
	LOAD_L2,
	LOAD_LLC,
	LOAD_LOCAL_HITM,
	LOAD_LOCAL_PEER,
	LOAD_REMOTE_CACHE,
	LOAD_REMOTE_HITM,
	LOAD_REMOTE_PEER,
	LOAD_LOCAL_DRAM,
	LOAD_REMOTE_DRAM,
	LOAD_IO,
	LOAD_UNKNOWN,
	STORE_HIT,
	STORE_MISS,
	STORE_UNKNOWN,
	MEMORY_CLASSES
};

enum memory_class classify_data_source(u64 source, bool from_ibs);
/* An enum access_kind, or 0. */
u8 data_source_kind(u64 source);
/* For a sample of an event that counts only stores. Linux calls those of E-cores loads. */
void sample_make_store(struct sample *sample);
/* A value that classify_data_source() puts in the class. */
u64 data_source_for(enum memory_class class, bool locked);

/* A recording has a few dozen values, in an order that defeats branch prediction. */
extern __thread struct remembered_class {
	u64 key;
	enum memory_class class;
} remembered_classes[1024];

/* NOT_MEMORY for any but a hardware sample. */
static inline enum memory_class sample_class(const struct sample *sample)
{
	u64 key = sample->origin == ORIGIN_HARDWARE
			  ? sample->data_source << 1 | !!(sample->flags & SAMPLE_IBS)
			  : 0;
	struct remembered_class *entry = &remembered_classes[key * 0x9e3779b97f4a7c15 >> 54];

	if (entry->key != key)
		*entry = (struct remembered_class){ key, classify_data_source(key >> 1, key & 1) };
	return entry->class;
}

static inline bool class_is_load(enum memory_class class)
{
	return class != NOT_MEMORY && class < STORE_HIT;
}

/* The data came out of another core's cache. */
static inline bool class_is_transfer(enum memory_class class)
{
	return (1 << LOAD_LOCAL_HITM | 1 << LOAD_REMOTE_HITM | 1 << LOAD_LOCAL_PEER |
		1 << LOAD_REMOTE_PEER) >>
		       class
	       & 1;
}

/* The line had left this core's caches but not the machine's, as it does when it is fought over. */
static inline bool class_is_miss(enum memory_class class, u8 sample_flags)
{
	const u32 misses = 1 << LOAD_FILL_BUFFER | 1 << LOAD_LLC | 1 << LOAD_LOCAL_HITM |
			   1 << LOAD_LOCAL_PEER | 1 << LOAD_REMOTE_CACHE | 1 << LOAD_REMOTE_HITM |
			   1 << LOAD_REMOTE_PEER | 1 << STORE_MISS;

	/* IBS gives no level for a store that misses. */
	return (misses | (sample_flags & SAMPLE_IBS ? 1 << STORE_UNKNOWN : 0)) >> class & 1;
}

static inline bool sample_is_miss(const struct sample *sample)
{
	return class_is_miss(sample_class(sample), sample->flags);
}
