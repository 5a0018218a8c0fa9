// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/perf_record.h"

#include "format/data_source.h"
#include "util/cursor.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

enum {
	MISC_MMAP_BUILD_ID = 1 << 14,
	FORMAT_LOST = 1 << 4,
	BRANCH_HARDWARE_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	MAX_BUILD_ID = 20,
};

struct record_layout record_layout_of(const struct perf_event_attr *attr)
{
	return (struct record_layout){
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.branch_sample_type = attr->branch_sample_type,
		.user_register_mask = attr->sample_regs_user,
		.interrupt_register_mask = attr->sample_regs_intr,
		.has_trailer = attr->sample_id_all,
	};
}

static struct cursor record_body(const void *record)
{
	struct cursor in = cursor_over(record, record_header(record).size);

	cursor_take(&in, sizeof(struct perf_event_header));
	return in;
}

static inline u64 word_if(struct cursor *in, bool present)
{
	return present ? cursor_u64(in) : 0;
}

static const u8 *take_words(struct cursor *in, u64 count, u64 words_each)
{
	return cursor_take(in, MIN(count, UINT32_MAX) * words_each * sizeof(u64));
}

static void skip_counter_values(struct cursor *in, u64 format)
{
	u64 times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	u64 each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
	u64 count = format & PERF_FORMAT_GROUP ? cursor_u64(in) : 1;

	take_words(in, times, 1);
	take_words(in, count, each);
}

static void take_variable_fields(const struct record_layout *layout, struct cursor *in,
				 struct perf_sample *out)
{
	u64 type = layout->sample_type;

	if (type & PERF_SAMPLE_READ)
		skip_counter_values(in, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		out->chain_length = cursor_u64(in);
		out->chain = take_words(in, out->chain_length, 1);
	}
	if (type & PERF_SAMPLE_RAW) {
		out->raw_size = cursor_u32(in);
		out->raw = cursor_take(in, out->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		u64 count = cursor_u64(in);

		word_if(in, layout->branch_sample_type & BRANCH_HARDWARE_INDEX);
		take_words(in, count, layout->branch_sample_type & BRANCH_COUNTERS ? 4 : 3);
	}
	out->register_abi = word_if(in, type & PERF_SAMPLE_REGS_USER);
	if (out->register_abi)
		out->registers =
			take_words(in, __builtin_popcountll(layout->user_register_mask), 1);
	u64 reserved = word_if(in, type & PERF_SAMPLE_STACK_USER);

	if (reserved) {
		out->stack = cursor_take(in, reserved);
		u64 filled = cursor_u64(in);

		out->stack_size = MIN(filled, reserved);
	}
}

static inline void take_thread(struct cursor *in, u64 type, struct perf_sample *out)
{
	u64 both = word_if(in, type & PERF_SAMPLE_TID);

	out->pid = both;
	out->tid = both >> 32;
	out->time = word_if(in, type & PERF_SAMPLE_TIME);
}

static inline void take_id_and_cpu(struct cursor *in, u64 type, struct perf_sample *out)
{
	if (type & PERF_SAMPLE_ID)
		out->id = cursor_u64(in);
	word_if(in, type & PERF_SAMPLE_STREAM_ID);
	u32 cpu = type & PERF_SAMPLE_CPU ? cursor_u64(in) : UNKNOWN_CPU;

	out->cpu = MIN(cpu, UNKNOWN_CPU);
}

bool parse_sample(const struct record_layout *layout, const void *record, struct perf_sample *out)
{
	static const struct perf_sample blank;
	const u64 variable = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			     PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			     PERF_SAMPLE_STACK_USER;
	struct cursor in = record_body(record);
	u64 type = layout->sample_type;

	*out = blank;
	out->in_kernel = (record_header(record).misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			 PERF_RECORD_MISC_KERNEL;
	out->id = word_if(&in, type & PERF_SAMPLE_IDENTIFIER);
	out->ip = word_if(&in, type & PERF_SAMPLE_IP);
	take_thread(&in, type, out);
	out->address = word_if(&in, type & PERF_SAMPLE_ADDR);
	take_id_and_cpu(&in, type, out);
	out->period = word_if(&in, type & PERF_SAMPLE_PERIOD);
	if (type & variable)
		take_variable_fields(layout, &in, out);
	/* In the struct, only the low half is the access's latency. */
	out->weight = (u32)word_if(&in, type & (PERF_SAMPLE_WEIGHT | SAMPLE_TYPE_WEIGHT_STRUCT));
	out->data_source = word_if(&in, type & PERF_SAMPLE_DATA_SRC);
	word_if(&in, type & PERF_SAMPLE_TRANSACTION);
	if (word_if(&in, type & PERF_SAMPLE_REGS_INTR))
		take_words(&in, __builtin_popcountll(layout->interrupt_register_mask), 1);
	out->physical = word_if(&in, type & PERF_SAMPLE_PHYS_ADDR);
	return !in.failed;
}

bool parse_trailer(const struct record_layout *layout, const void *record, struct perf_sample *out)
{
	const u64 fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	u64 type = layout->has_trailer ? layout->sample_type & fields : 0;
	struct cursor in = record_body(record);

	*out = (struct perf_sample){};
	cursor_take(&in, cursor_left(&in) - __builtin_popcountll(type) * sizeof(u64));
	take_thread(&in, type, out);
	take_id_and_cpu(&in, type, out);
	if (type & PERF_SAMPLE_IDENTIFIER)
		out->id = cursor_u64(&in);
	return !in.failed;
}

/* At or above, and 0 for 0. */
static u64 power_of_two_above(u64 number)
{
	return number <= 1 ? number : 2ULL << (63 - __builtin_clzll(number - 1));
}

void sample_from_perf(const struct perf_sample *parsed, u8 origin, struct sample *out)
{
	/* Copying this is several times as fast as the way in which gcc clears a struct. */
	static const struct sample blank;

	*out = blank;
	out->time = parsed->time;
	out->ip = parsed->ip;
	out->address = parsed->address;
	out->physical = parsed->physical;
	out->pid = parsed->pid;
	out->tid = parsed->tid;
	out->latency = parsed->weight;
	out->cpu = parsed->cpu;
	out->origin = origin;
	out->flags = parsed->in_kernel ? SAMPLE_KERNEL : 0;
	if (origin == ORIGIN_HARDWARE) {
		/* Its period only sets a bound, and exact ones do not compress. */
		out->period = power_of_two_above(parsed->period);
		out->data_source = parsed->data_source;
		out->kind = data_source_kind(parsed->data_source);
	} else {
		out->period = parsed->period;
	}
}

u32 stack_from_perf(const struct perf_sample *parsed, struct stack_numbers *numbers,
		    struct sink *sink)
{
	struct cursor in = cursor_over(parsed->chain, parsed->chain_length * sizeof(u64));
	u64 callers[MAX_STACK_DEPTH];
	size_t depth = 0;
	bool first = true;

	while (cursor_left(&in) && depth < MAX_STACK_DEPTH) {
		u64 address = cursor_u64(&in);

		/* The highest values mark where the kernel's part ends. The chain starts with the
		 * ip. */
		if (address >= (u64)PERF_CONTEXT_MAX)
			continue;
		if (!first)
			callers[depth++] = address;
		first = false;
	}
	return number_stack(numbers, callers, depth, sink);
}

static void take_file_identity(struct cursor *in, u16 misc, struct mapping *row, char *build_id)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		u8 length = cursor_u32(in);

		for (int i = 0; i < MAX_BUILD_ID; i++)
			sprintf(build_id + 2L * i, "%02x", cursor_u8(in));
		build_id[2L * MIN(length, MAX_BUILD_ID)] = '\0';
		return;
	}
	u32 major = cursor_u32(in), minor = cursor_u32(in);

	row->device = makedev(major, minor);
	row->inode = cursor_u64(in);
	cursor_u64(in); /* the inode's generation */
}

static void translate_mapping(struct cursor *in, struct perf_event_header header, u64 time,
			      struct sink *sink)
{
	char build_id[2 * MAX_BUILD_ID + 1] = "";
	struct mapping row = { .time = time, .identity = build_id, .pid = cursor_u64(in) };

	row.start = cursor_u64(in);
	row.size = cursor_u64(in);
	row.offset = cursor_u64(in);
	if (header.type == PERF_RECORD_MMAP2) {
		take_file_identity(in, header.misc, &row, build_id);
		u32 protection = cursor_u32(in), flags = cursor_u32(in);

		row.flags = (protection & PROT_EXEC ? MAPPING_EXECUTABLE : 0) |
			    (protection & PROT_WRITE ? MAPPING_WRITABLE : 0) |
			    (flags & MAP_SHARED ? MAPPING_SHARED : 0);
	} else if (!(header.misc & PERF_RECORD_MISC_MMAP_DATA)) {
		row.flags = MAPPING_EXECUTABLE;
	}
	row.path = cursor_string(in);
	if (!in->failed)
		sink_put(sink, TABLE_MAPPINGS, &row);
}

static void translate_task(struct cursor *in, struct perf_event_header header, u64 time,
			   struct sink *sink)
{
	struct task_row row = { .time = time, .pid = cursor_u32(in) };

	if (header.type == PERF_RECORD_COMM) {
		row.change = header.misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXEC : TASK_NAME;
		row.tid = cursor_u32(in);
		row.name = cursor_string(in);
	} else {
		row.change = header.type == PERF_RECORD_FORK ? TASK_START : TASK_EXIT;
		row.parent_pid = cursor_u32(in);
		row.tid = cursor_u32(in);
		row.parent_tid = cursor_u32(in);
		row.time = cursor_u64(in);
	}
	if (!in->failed)
		sink_put(sink, TABLE_TASKS, &row);
}

static u8 change_of(u16 misc)
{
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
		return SWITCH_IN;
	return misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_ASLEEP;
}

bool translate_sideband(const struct record_layout *layout, const void *record, struct sink *sink)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = record_body(record);
	struct perf_sample trailer;

	parse_trailer(layout, record, &trailer);
	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		translate_mapping(&in, header, trailer.time, sink);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		translate_task(&in, header, trailer.time, sink);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		word_if(&in, header.type == PERF_RECORD_LOST); /* the event's id */
		sink_put(sink, TABLE_LOSSES,
			 &(struct loss){ trailer.time, cursor_u64(&in), LOSS_RECORDS });
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		sink_put(sink, TABLE_SWITCHES,
			 &(struct switch_row){ .time = trailer.time,
					       .tid = trailer.tid,
					       .cpu = trailer.cpu,
					       .change = change_of(header.misc) });
		break;
	case PERF_RECORD_THROTTLE:
		sink_put(sink, TABLE_LOSSES, &(struct loss){ trailer.time, 1, LOSS_THROTTLE });
		break;
	default:
		break;
	}
	return !in.failed;
}
