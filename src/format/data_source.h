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
/* A value that classify_data_source() puts in the class. */
u64 data_source_for(enum memory_class class, bool locked);

/* Of a hardware sample; NOT_MEMORY for any other. Remembers recent answers. */
enum memory_class sample_class(const struct sample *sample);

static inline bool class_is_load(enum memory_class class)
{
	return class != NOT_MEMORY && class < STORE_HIT;
}

/* The data came out of another core's cache. */
static inline bool class_is_transfer(enum memory_class class)
{
	return class == LOAD_LOCAL_HITM || class == LOAD_REMOTE_HITM || class == LOAD_LOCAL_PEER ||
	       class == LOAD_REMOTE_PEER;
}

/* The line had left this core's caches but not the machine's, as it does when it is fought over. */
static inline bool sample_is_miss(const struct sample *sample)
{
	const u32 misses = 1 << LOAD_FILL_BUFFER | 1 << LOAD_LLC | 1 << LOAD_LOCAL_HITM |
			   1 << LOAD_LOCAL_PEER | 1 << LOAD_REMOTE_CACHE | 1 << LOAD_REMOTE_HITM |
			   1 << LOAD_REMOTE_PEER | 1 << STORE_MISS;

	/* IBS gives no level for a store that misses. */
	return (misses | (sample->flags & SAMPLE_IBS ? 1 << STORE_UNKNOWN : 0)) >>
		       sample_class(sample) &
	       1;
}
