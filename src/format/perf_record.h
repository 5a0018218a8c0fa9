// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's perf event records, whether they come from a ring or from a perf.data file. */
#pragma once

#include "format/stacks.h"

#include <linux/perf_event.h>

/* Bits that older kernel headers lack. */
#define SAMPLE_TYPE_WEIGHT_STRUCT (1ULL << 24)

/* The members of a perf_event_attr that shape its records. */
struct record_layout {
	u64 sample_type, read_format, branch_sample_type, user_register_mask,
		interrupt_register_mask;
	bool has_trailer;
};

/* Fields that the layout lacks are zero, but for `cpu`. Pointers lead into the record, unaligned.
 */
struct perf_sample {
	u64 id, ip, time, address, period, weight, data_source, physical;
	u32 pid, tid;
	u16 cpu;
	bool in_kernel;
	u64 register_abi;
	const u8 *registers, *stack, *chain, *raw;
	u64 stack_size, chain_length, raw_size;
};

struct record_layout record_layout_of(const struct perf_event_attr *attr);
static inline struct perf_event_header record_header(const void *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}
/* These return false for a record that is too short. */
bool parse_sample(const struct record_layout *layout, const void *record, struct perf_sample *out);
/* The thread, time, CPU and id that end every other record. */
bool parse_trailer(const struct record_layout *layout, const void *record, struct perf_sample *out);
/* A sample of a hardware or other event, without its event's number or its stack. */
void sample_from_perf(const struct perf_sample *parsed, u8 origin, struct sample *out);
u32 stack_from_perf(const struct perf_sample *parsed, struct stack_numbers *numbers,
		    struct sink *sink);
/* Turns a record of a mapping, a task or a loss into its row, and ignores any other. */
bool translate_sideband(const struct record_layout *layout, const void *record, struct sink *sink);
