// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the records of a perf.data file into rows, with the samples in order of time. */
#include "format/data_source.h"
#include "format/order.h"
#include "input/perf/file.h"

enum {
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_TRACE_INFO = 70,
	RECORD_TIME_CONVERSION = 79,
	RECORD_FEATURE = 80,
	RECORD_ATTR = 64
};
enum {
	TRACE_SPE = 4,
	SMALL_BATCH = 128, /* stays in the nearest cache */
	MAX_WAITING = 1 << 17,
	MAX_WAITING_BYTES = MAX_WAITING * sizeof(struct sample),
	MAX_TURNS = 1 << 20,
	FIRST_ATTR_SIZE = 64
};

void perf_complete_row(struct sink *sink, enum table_id table, const void *row,
		       [[maybe_unused]] size_t count)
{
	struct perf_file *file = CONTAINER_OF(sink, struct perf_file, sideband);

	if (table == TABLE_MAPPINGS) {
		struct mapping mapping = *(const struct mapping *)row;
		const char *path =
			starts_with(mapping.path, KERNEL_PATH) ? KERNEL_PATH : mapping.path;
		const struct known_build *build =
			mapping.flags & MAPPING_EXECUTABLE
				? hashmap_find(&file->builds, pool_add(&file->strings, path))
				: nullptr;

		mapping.id = ++file->last_mapping;
		if (build && !*mapping.identity)
			mapping.identity = build->id;
		sink_put(file->out, table, &mapping);
		return;
	}
	if (table == TABLE_TASKS && file->has_spe)
		hashmap_get(&file->owners, ((const struct task_row *)row)->tid)->pid =
			((const struct task_row *)row)->pid;
	sink_put(file->out, table, row);
}

static void release_rows(struct sink *out, enum table_id table, void *rows, size_t *count,
			 size_t size, u64 up_to)
{
	size_t ready = 0;

	sort_by_time(rows, *count, size, 0);
	for (size_t end = *count; ready < end;) {
		size_t middle = (ready + end) / 2;

		if (*(const u64 *)((char *)rows + middle * size) <= up_to)
			ready = middle + 1;
		else
			end = middle;
	}
	/* A file without rounds must not fill memory. */
	if (*count >= MAX_WAITING_BYTES / size)
		ready = MAX(ready, *count / 2);
	if (!ready)
		return;
	out->take(out, table, rows, ready);
	*count -= ready;
	memmove(rows, (char *)rows + ready * size, *count * size);
}

static void release(struct perf_file *file, u64 up_to)
{
	release_rows(file->out, TABLE_SAMPLES, file->waiting.items, &file->waiting.count,
		     sizeof(struct sample), up_to);
	release_rows(file->out, TABLE_SWITCHES, file->waiting_switches.items,
		     &file->waiting_switches.count, sizeof(struct switch_row), up_to);
}

static void take_tracepoint(struct perf_file *file, const struct perf_event *event,
			    const struct perf_sample *parsed)
{
	struct switch_row rows[2];

	for (const struct sched_point *point = file->points; point < file->points + POINT_COUNT;
	     point++)
		if (point->id && point->id == event->attr.config)
			vec_append(&file->waiting_switches, rows,
				   sched_point_rows(point, parsed, rows));
}

static inline void finish_sample(struct perf_file *file)
{
	file->latest = MAX(file->latest, vec_last(&file->waiting)->time);
	if (file->input->any_order && file->waiting.count >= SMALL_BATCH) {
		file->out->take(file->out, TABLE_SAMPLES, file->waiting.items, file->waiting.count);
		file->waiting.count = 0;
	}
	if (file->waiting.count >= MAX_WAITING ||
	    file->waiting_switches.count >= MAX_WAITING_BYTES / sizeof(struct switch_row))
		release(file, file->round_end);
}

static void take_sample(struct perf_file *file, const struct perf_event *event, const u8 *record)
{
	struct perf_sample parsed;

	if (!event || !parse_sample(&event->layout, record, &parsed)) {
		*vec_extend(&file->waiting, 1) = (struct sample){ .time = file->last_time,
								  .origin = ORIGIN_EVENT,
								  .event = UINT16_MAX,
								  .cpu = UNKNOWN_CPU };
		finish_sample(file);
		return;
	}

	struct sample *sample = vec_extend(&file->waiting, 1);

	sample_from_perf(&parsed, event->origin, sample);
	sample->event = event - file->events.items;
	sample->flags |= event->flags;
	if (sample->kind & event->impossible_kinds)
		sample_make_store(sample);
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		take_tracepoint(file, event, &parsed);
	if (parsed.chain_length)
		sample->stack = stack_from_perf(&parsed, &file->stacks, file->out);
	if (event->attr.sample_type & PERF_SAMPLE_TIME) {
		file->last_time = sample->time;
	} else {
		sample->time = file->last_time;
		sample->flags |= SAMPLE_UNTIMED;
	}
	finish_sample(file);
}

/* An SPE trace need not say which thread it is of. The scheduler's records do. */
static void note_switch(struct perf_file *file, const u8 *record, const struct perf_sample *trailer)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	struct occupancy turn = { trailer->time, trailer->pid, trailer->tid };
	auto turns = &hashmap_get(&file->cpus, trailer->cpu)->turns;

	if (header.type == PERF_RECORD_ITRACE_START ||
	    (header.misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		if (header.type == PERF_RECORD_SWITCH)
			return;
		turn.pid = cursor_u32(&in);
		turn.tid = cursor_u32(&in);
	}
	if (turns->count >= MAX_TURNS)
		memmove(turns->items, turns->items + MAX_TURNS / 2,
			(turns->count -= MAX_TURNS / 2) * sizeof(turn));
	vec_push(turns, turn);
}

static void take_sideband(struct perf_file *file, const struct perf_event *event, const u8 *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));
	struct perf_sample trailer;

	if (!parse_trailer(&event->layout, record, &trailer))
		return;
	if (trailer.time)
		file->last_time = trailer.time;
	/* perf repeats the rings' losses in totals of its own, so the two must not be added. */
	switch (header.type) {
	case PERF_RECORD_LOST:
		cursor_u64(&in); /* the event's id */
		file->lost_in_rings += cursor_u64(&in);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		file->lost_totals += cursor_u64(&in);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		if (file->has_spe)
			note_switch(file, record, &trailer);
		break;
	default:
		translate_sideband(&event->layout, record, &file->sideband);
	}
}

static void take_trace_info(struct perf_file *file, struct cursor *in)
{
	if ((u32)cursor_u64(in) != TRACE_SPE)
		return;
	file->has_spe = true;
	/* The newer form: a version, the header's length in words, and then the first CPU's MIDR.
	 */
	if (cursor_left(in) > 2 * sizeof(u64)) {
		cursor_u64(in);

		u64 words = cursor_u64(in);

		cursor_take(in, (MIN(words, UINT16_MAX) + 1) * sizeof(u64));

		u64 midr = cursor_u64(in);

		if (midr)
			file->midr = midr;
	}
}

static void take_time_conversion(struct perf_file *file, struct cursor *in)
{
	struct time_conversion *conversion = &file->conversion;

	conversion->shift = cursor_u64(in);
	conversion->multiplier = cursor_u64(in);
	conversion->zero = cursor_u64(in);
	conversion->cycles = cursor_u64(in);
	conversion->mask = cursor_u64(in);
	conversion->wraps = cursor_u16(in) >> 8;
}

static void take_attr(struct perf_file *file, struct cursor *in)
{
	struct cursor peek = *in;
	u32 size = (cursor_u64(&peek) >> 32) ?: FIRST_ATTR_SIZE;
	const void *attr = cursor_take(in, size);

	if (attr)
		perf_add_event(file, attr, size, *in);
}

static void take_tool_record(struct perf_file *file, const u8 *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record + sizeof(header), header.size - sizeof(header));

	if (header.type == RECORD_FINISHED_ROUND) {
		release(file, file->round_end);
		file->round_end = file->latest;
	} else if (header.type == RECORD_ATTR) {
		take_attr(file, &in);
	} else if (header.type == RECORD_FEATURE) {
		u64 feature = cursor_u64(&in);

		perf_take_feature(file, feature, in);
	} else if (header.type == RECORD_BUILD_ID) {
		perf_take_build_id(file, record);
	} else if (header.type == RECORD_TRACE_INFO) {
		take_trace_info(file, &in);
	} else if (header.type == RECORD_TIME_CONVERSION) {
		take_time_conversion(file, &in);
	}
}

void perf_take_record(struct perf_file *file, const u8 *record)
{
	u32 type = record_header(record).type;

	if (type >= RECORD_ATTR) {
		take_tool_record(file, record);
		return;
	}
	if (!file->events_settled)
		perf_settle_events(file);

	const struct perf_event *event = perf_event_of(file, record);

	if (type == PERF_RECORD_SAMPLE)
		take_sample(file, event, record);
	else if (event)
		take_sideband(file, event, record);
}

static void find_thread(const struct perf_file *file, u32 traced_tid, struct sample *sample)
{
	const struct cpu_history *history = hashmap_find(&file->cpus, sample->cpu);
	size_t turn =
		history ? vec_partition_point(&history->turns, other, other->time <= sample->time)
			: 0;

	if (!sample->tid && turn) {
		sample->pid = history->turns.items[turn - 1].pid;
		sample->tid = history->turns.items[turn - 1].tid;
		return;
	}
	sample->tid = sample->tid ?: traced_tid;

	const struct thread_owner *owner = hashmap_find(&file->owners, sample->tid);

	sample->pid = owner ? owner->pid : sample->tid;
}

void perf_take_trace(struct perf_file *file, const u8 *record, const u8 *trace, size_t size)
{
	struct cursor in = cursor_over(record, record_header(record).size);
	struct spe_decoder decoder = spe_decoder_over(trace, size, file->midr);
	struct sample sample;

	cursor_take(&in, sizeof(struct perf_event_header) + 3 * sizeof(u64) + sizeof(u32));

	u32 tid = cursor_u32(&in), cpu = cursor_u32(&in);

	while (file->has_spe && spe_next(&decoder, &sample)) {
		bool timed = sample.time && file->conversion.multiplier;

		sample.time =
			timed ? convert_time(&file->conversion, sample.time) : file->last_time;
		sample.flags |= timed ? 0 : SAMPLE_UNTIMED;
		sample.cpu = MIN(cpu, UNKNOWN_CPU);
		find_thread(file, tid, &sample);
		vec_push(&file->waiting, sample);
		finish_sample(file);
	}
}

/* How many hardware samples a busy CPU gives in a second at most, or 0 if the file does not say. */
static u64 hardware_sample_rate(const struct perf_file *file)
{
	u64 rate = 0;

	vec_each (event, &file->events) {
		if (event->origin != ORIGIN_HARDWARE)
			continue;
		if (!event->attr.freq || !(event->attr.sample_type & PERF_SAMPLE_PERIOD))
			return 0;
		rate += event->attr.sample_freq;
	}
	return file->has_spe ? 0 : rate;
}

void perf_finish_records(struct perf_file *file)
{
	u64 lost = MAX(file->lost_in_rings, file->lost_totals);

	if (!file->events_settled)
		perf_settle_events(file);
	release(file, UINT64_MAX);
	if (hardware_sample_rate(file))
		sink_fact(file->out, "hardware_sample_rate", nullptr, hardware_sample_rate(file));
	if (lost)
		sink_put(file->out, TABLE_LOSSES,
			 &(struct loss){ file->latest, lost, LOSS_RECORDS });
}
