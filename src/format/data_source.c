// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/data_source.h"

/* Our own constants, since installed kernel headers are often too old to have them all. */
enum {
	OP_LOAD = 2,
	OP_STORE = 4,
	LOCKED = 1 << 25
};
enum {
	FLAGS_SHIFT = 5,
	SNOOP_SHIFT = 19,
	NUMBER_SHIFT = 33,
	REMOTE_SHIFT = 37,
	PEER_SHIFT = 39,
	HOPS_SHIFT = 43
};
enum {
	SNOOP_HITM = 0x10,
	NUMBER_UNKNOWN = 15
};

enum level_flag {
	HIT = 0x2,
	MISS = 0x4,
	L1 = 0x8,
	FILL_BUFFER = 0x10,
	L2 = 0x20,
	L3 = 0x40,
	LOCAL_RAM = 0x80,
	REMOTE_RAM = 0x300,
	NEAR_CACHE = 0x400,
	FAR_CACHE = 0x800,
	IO = 0x3000,
};

static enum memory_class level_of(u32 flags, u32 number)
{
	static const u8 by_number[] = {
		[1] = LOAD_L1,		[2] = LOAD_L2,		[3] = LOAD_LLC,
		[4] = LOAD_LLC,		[5] = LOAD_FILL_BUFFER, [6] = LOAD_LLC,
		[7] = LOAD_L1,		[8] = LOAD_IO,		[9] = LOAD_LOCAL_DRAM,
		[10] = LOAD_IO,		[11] = LOAD_LLC,	[12] = LOAD_FILL_BUFFER,
		[13] = LOAD_LOCAL_DRAM, [14] = LOAD_LOCAL_DRAM,
	};

	if (flags & (LOCAL_RAM | REMOTE_RAM))
		return LOAD_LOCAL_DRAM;
	if (flags & IO)
		return LOAD_IO;
	if (number && number != NUMBER_UNKNOWN)
		return by_number[number];
	if (flags & L1)
		return LOAD_L1;
	if (flags & FILL_BUFFER)
		return LOAD_FILL_BUFFER;
	if (flags & L2)
		return LOAD_L2;
	return flags & (L3 | NEAR_CACHE | FAR_CACHE) ? LOAD_LLC : LOAD_UNKNOWN;
}

/* On another node. One hop is only another core, and so is IBS's "near" cache. */
static bool is_far(u64 source, u32 flags, u32 number, bool from_ibs)
{
	u32 hops = source >> HOPS_SHIFT & 7;

	if (hops)
		return hops >= 2;
	return (source >> REMOTE_SHIFT & 1) || (flags & (REMOTE_RAM | FAR_CACHE)) ||
	       ((flags & NEAR_CACHE) && !(flags & L3) && (!number || number == NUMBER_UNKNOWN) &&
		!from_ibs);
}

static enum memory_class class_of_store(enum memory_class level, bool missed)
{
	if (level == LOAD_UNKNOWN)
		return STORE_UNKNOWN;
	return level == LOAD_L1 && !missed ? STORE_HIT : STORE_MISS;
}

enum memory_class classify_data_source(u64 source, bool from_ibs)
{
	u32 flags = source >> FLAGS_SHIFT & 0x3fff, number = source >> NUMBER_SHIFT & 0xf;
	enum memory_class level = level_of(flags, number);
	bool missed = (flags & (HIT | MISS)) == MISS, far = is_far(source, flags, number, from_ibs);

	if (!(source & (OP_LOAD | OP_STORE)))
		return NOT_MEMORY;
	if (!(source & OP_LOAD))
		return class_of_store(level, missed);
	if (source >> SNOOP_SHIFT & SNOOP_HITM)
		return far ? LOAD_REMOTE_HITM : LOAD_LOCAL_HITM;
	if (source >> PEER_SHIFT & 1)
		return far ? LOAD_REMOTE_PEER : LOAD_LOCAL_PEER;
	if (missed || level == LOAD_UNKNOWN)
		return LOAD_UNKNOWN;
	if (level == LOAD_LOCAL_DRAM)
		return far ? LOAD_REMOTE_DRAM : LOAD_LOCAL_DRAM;
	return far && level != LOAD_IO ? LOAD_REMOTE_CACHE : level;
}

u8 data_source_kind(u64 source)
{
	enum {
		BOTH = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC
	};
	static const u8 kinds[2][4] = { { 0, ACCESS_READ, ACCESS_WRITE, ACCESS_READ },
					{ 0, BOTH, BOTH, BOTH } };

	return kinds[!!(source & LOCKED)][(source & (OP_LOAD | OP_STORE)) / OP_LOAD];
}

void sample_make_store(struct sample *sample)
{
	if (!(sample->data_source & OP_LOAD))
		return;
	sample->data_source = (sample->data_source & ~(u64)OP_LOAD) | OP_STORE;
	sample->kind = data_source_kind(sample->data_source);
}

u64 data_source_for(enum memory_class class, bool locked)
{
	static const u16 flags[MEMORY_CLASSES] = {
		[LOAD_L1] = HIT | L1,
		[LOAD_FILL_BUFFER] = HIT | FILL_BUFFER,
		[LOAD_L2] = HIT | L2,
		[LOAD_LLC] = HIT | L3,
		[LOAD_LOCAL_HITM] = HIT | L3,
		[LOAD_LOCAL_PEER] = HIT | L3,
		[LOAD_REMOTE_CACHE] = HIT | FAR_CACHE,
		[LOAD_REMOTE_HITM] = HIT | FAR_CACHE,
		[LOAD_REMOTE_PEER] = HIT | FAR_CACHE,
		[LOAD_LOCAL_DRAM] = HIT | LOCAL_RAM,
		[LOAD_REMOTE_DRAM] = HIT | REMOTE_RAM,
		[LOAD_IO] = HIT | IO,
		[STORE_HIT] = HIT | L1,
		[STORE_MISS] = MISS | L1,
	};
	u64 source = (u64)flags[class] << FLAGS_SHIFT;

	if (class != NOT_MEMORY)
		source |= class_is_load(class) ? OP_LOAD : OP_STORE;
	if (class == LOAD_LOCAL_HITM || class == LOAD_REMOTE_HITM)
		source |= (u64)SNOOP_HITM << SNOOP_SHIFT;
	if (class == LOAD_LOCAL_PEER || class == LOAD_REMOTE_PEER)
		source |= 1ULL << PEER_SHIFT;
	if (locked)
		source |= LOCKED;
	return source;
}

__thread struct remembered_class remembered_classes[1024];
