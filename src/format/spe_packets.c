// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/spe_packets.h"

#include "format/data_source.h"

enum {
	ADDRESS_PC,
	ADDRESS_DATA = 2,
	ADDRESS_PHYSICAL,
	TOTAL_LATENCY = 0,
	CLASS_LOAD_STORE = 1
};

enum {
	L1_ACCESS = 1 << 2,
	L1_REFILL = 1 << 3,
	LLC_ACCESS = 1 << 8,
	LLC_MISS = 1 << 9,
	REMOTE = 1 << 10,
	L2_ACCESS = 1 << 19,
	L2_MISS = 1 << 20,
	SNOOPED_MODIFIED = 1 << 21 | 1 << 23,
};

#define ADDRESS_BITS (~0ULL >> 8)

struct spe_record {
	struct sample sample;
	u64 events, source;
	bool has_source, is_memory, is_store, is_locked;
};

struct source_meaning {
	u8 source;
	enum memory_class class;
};

static const struct source_meaning neoverse[] = {
	{ 0x0, LOAD_L1 },	   { 0x8, LOAD_L2 },	     { 0x9, LOAD_LOCAL_PEER },
	{ 0xa, LOAD_LOCAL_PEER },  { 0xb, LOAD_LLC },	     { 0xc, LOAD_LOCAL_PEER },
	{ 0xd, LOAD_REMOTE_PEER }, { 0xe, LOAD_LOCAL_DRAM }, { 0, NOT_MEMORY },
};

static const struct source_meaning ampere_one[] = {
	{ 0x8, LOAD_L1 },  { 0x9, LOAD_L2 },	      { 0x0, LOAD_LOCAL_PEER },
	{ 0x3, LOAD_LLC }, { 0x5, LOAD_REMOTE_PEER }, { 0x7, LOAD_LOCAL_DRAM },
	{ 0, NOT_MEMORY },
};

static const struct source_meaning *meanings_for(u64 midr)
{
	switch ((midr >> 24 & 0xff) << 12 | (midr >> 4 & 0xfff)) { /* implementer and part */
	case 0x41d0c:						   /* N1 */
	case 0x41d49:						   /* N2 */
	case 0x41d40:						   /* V1 */
	case 0x41d4f:						   /* V2 */
	case 0x41d84:						   /* V3 */
	case 0x41d4b:						   /* Cortex-A78C */
	case 0x41d4d:						   /* Cortex-A715 */
	case 0x41d81:						   /* Cortex-A720 */
	case 0x41d89:						   /* Cortex-A720AE */
	case 0x41d87:						   /* Cortex-A725 */
	case 0x41d44:						   /* Cortex-X1 */
	case 0x41d4c:						   /* Cortex-X1C */
	case 0x41d4e:						   /* Cortex-X3 */
	case 0x41d82:						   /* Cortex-X4 */
	case 0x41d85:						   /* Cortex-X925 */
	case 0x4e010:						   /* NVIDIA Olympus */
		return neoverse;
	case 0xc0ac4:
		return ampere_one;
	default:
		return nullptr;
	}
}

static enum memory_class class_of_load(const struct spe_record *record, u64 midr)
{
	u64 events = record->events;

	if ((events & SNOOPED_MODIFIED) == SNOOPED_MODIFIED)
		return events & REMOTE ? LOAD_REMOTE_HITM : LOAD_LOCAL_HITM;
	for (const struct source_meaning *meaning = record->has_source ? meanings_for(midr)
								       : nullptr;
	     meaning && meaning->class != NOT_MEMORY; meaning++)
		if (meaning->source == record->source)
			return meaning->class;
	if ((events & (L1_ACCESS | L1_REFILL)) == L1_ACCESS)
		return LOAD_L1;
	if ((events & (L2_ACCESS | L2_MISS)) == L2_ACCESS)
		return LOAD_L2;
	if ((events & (LLC_ACCESS | LLC_MISS)) == LLC_ACCESS)
		return LOAD_LLC;
	return events & REMOTE ? LOAD_REMOTE_CACHE : LOAD_UNKNOWN;
}

static enum memory_class class_of_store(const struct spe_record *record)
{
	if (record->events & L1_REFILL)
		return STORE_MISS;
	return record->events & L1_ACCESS ? STORE_HIT : STORE_UNKNOWN;
}

static void take_address(struct sample *sample, unsigned index, u64 payload)
{
	u64 address = payload & ADDRESS_BITS, level = payload >> 61 & 3;

	if (index == ADDRESS_PC) {
		sample->flags = level == 1 || level == 2 ? SAMPLE_KERNEL : 0;
		sample->ip = address | (sample->flags ? ~ADDRESS_BITS : 0);
	} else if (index == ADDRESS_DATA) {
		sample->address = address | ((address >> 52) == 0xf ? ~ADDRESS_BITS : 0);
	} else if (index == ADDRESS_PHYSICAL) {
		sample->physical = address;
	}
}

static u64 take_payload(struct cursor *in, u8 header)
{
	return cursor_number(in, 1U << (header >> 4 & 3));
}

/* True if the packet ends a record. */
static bool take_packet(struct spe_decoder *decoder, struct spe_record *record)
{
	struct cursor *in = &decoder->in;
	u8 header = cursor_u8(in);
	unsigned index = 0;

	if ((header & 0xfc) == 0x20) {
		size_t alignment = 2U << (header & 0xf);

		index = (header & 3) << 3;
		header = cursor_u8(in);
		if (!header)
			cursor_take(in, MIN(-(size_t)(in->at - decoder->start) % alignment,
					    cursor_left(in)));
	}
	index |= header & 7;
	if (header == 0x71) {
		record->sample.time = take_payload(in, header);
	} else if ((header & 0xf8) == 0xb0) {
		take_address(&record->sample, index, take_payload(in, header));
	} else if ((header & 0xf8) == 0x98) {
		u64 count = take_payload(in, header);

		if (index == TOTAL_LATENCY)
			record->sample.latency = count;
	} else if ((header & 0xfc) == 0x64) {
		record->sample.tid = take_payload(in, header);
	} else if ((header & 0xfc) == 0x48) {
		u8 operation = take_payload(in, header);

		record->is_memory = (header & 3) == CLASS_LOAD_STORE;
		record->is_store = operation & 1;
		record->is_locked =
			(operation & 0xe2) == 2 && (operation & 0xc); /* atomic or exclusive */
	} else if ((header & 0xcf) == 0x42) {
		record->events = take_payload(in, header);
	} else if ((header & 0xcf) == 0x43) {
		record->source = take_payload(in, header);
		record->has_source = true;
	}
	return header == 0x01 || header == 0x71;
}

bool spe_next(struct spe_decoder *decoder, struct sample *sample)
{
	while (cursor_left(&decoder->in)) {
		struct spe_record record = {};
		bool ended = false;

		while (!ended && cursor_left(&decoder->in))
			ended = take_packet(decoder, &record);
		if (!ended || decoder->in.failed || !record.is_memory)
			continue;
		*sample = record.sample;
		sample->origin = ORIGIN_HARDWARE;
		sample->data_source =
			data_source_for(record.is_store ? class_of_store(&record)
							: class_of_load(&record, decoder->midr),
					record.is_locked);
		sample->kind = data_source_kind(sample->data_source);
		return true;
	}
	return false;
}

u64 convert_time(const struct time_conversion *conversion, u64 timestamp)
{
	if (conversion->wraps)
		timestamp =
			conversion->cycles + ((timestamp - conversion->cycles) & conversion->mask);
	return conversion->zero +
	       (u64)((__uint128_t)timestamp * conversion->multiplier >> conversion->shift % 64);
}
