// SPDX-License-Identifier: GPL-2.0-or-later
/* The header features of a perf.data file: the machine, event names and build ids. */
#include "input/perf/file.h"
#include "os/sysfs.h"
#include "util/text.h"

enum feature {
	BUILD_ID = 2,
	HOST = 3,
	KERNEL_RELEASE = 4,
	ARCH = 6,
	CPU_COUNTS = 7,
	CPU_NAME = 8,
	CPU_ID = 9,
	COMMAND_LINE = 11,
	EVENT_NAMES = 12,
	NUMA_TOPOLOGY = 14,
	PMU_NAMES = 16,
	MEMORY_TOPOLOGY = 22,
	LINE_SIZE = 34,
};

enum {
	BUILD_ID_HAS_SIZE = 1 << 15,
	BUILD_ID_FIELD = 24,
	MAX_BUILD_ID = 20,
	MAX_NODES = 1024,
	MAX_WORDS = 256
};

/* Counted, and padded with zeros. */
static const char *take_string(struct cursor *in)
{
	u32 size = cursor_u32(in);
	const char *text = cursor_take(in, size);

	return text && memchr(text, '\0', size) ? text : "";
}

void perf_take_build_id(struct perf_file *file, const u8 *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor in = cursor_over(record, header.size);

	cursor_take(&in, sizeof(header) + sizeof(u32));

	const u8 *id = cursor_take(&in, BUILD_ID_FIELD);
	const char *path = cursor_string(&in);

	if (in.failed)
		return;

	/* Without a size, a 16-byte id was padded with zeros. */
	size_t size = memcmp(id + 16, "\0\0\0", 4) == 0 ? 16 : MAX_BUILD_ID;

	if (header.misc & BUILD_ID_HAS_SIZE)
		size = MIN(id[MAX_BUILD_ID], MAX_BUILD_ID);

	hashmap_get(&file->builds, pool_add(&file->strings, path))->id =
		pool_take(&file->strings, text_hex(id, size));
}

static void take_build_ids(struct perf_file *file, struct cursor *in)
{
	while (cursor_left(in) >= sizeof(struct perf_event_header) &&
	       record_header(in->at).size >= sizeof(struct perf_event_header)) {
		const u8 *record = cursor_take(in, record_header(in->at).size);

		if (record)
			perf_take_build_id(file, record);
	}
}

static void take_command_line(struct perf_file *file, struct cursor *in)
{
	AUTO_VEC string_vec words = {};

	for (u32 left = MIN(cursor_u32(in), MAX_WORDS); left-- && !in->failed;)
		vec_push(&words, take_string(in));
	if (words.count)
		words.items[0] = path_basename(words.items[0]);
	vec_push(&words, nullptr);

	AUTO_FREE char *line = text_command_line((char *const *)words.items);

	sink_fact(file->out, "command", line, 0);
}

static void take_event_names(struct perf_file *file, struct cursor *in)
{
	u32 count = cursor_u32(in), attr_size = cursor_u32(in);

	for (u32 i = 0; i < MIN(count, file->events.count) && !in->failed; i++) {
		cursor_take(in, attr_size);

		u32 ids = cursor_u32(in);
		const char *name = take_string(in);

		cursor_take(in, (u64)ids * sizeof(u64));
		if (*name)
			file->events.items[i].name = pool_add(&file->strings, name);
	}
	file->events_settled = false;
}

static void take_nodes(struct perf_file *file, struct cursor *in)
{
	u32 count = MIN(cursor_u32(in), MAX_NODES);
	size_t total = 0;

	for (u32 i = 0; i < count && !in->failed && total < MAX_CPUS; i++) {
		AUTO_VEC u32_vec cpus = {};
		u32 node = cursor_u32(in);

		cursor_take(in, 2 * sizeof(u64)); /* its memory, all and free */
		parse_cpu_list(take_string(in), &cpus);
		vec_each (cpu, &cpus)
			sink_put(file->out, TABLE_CPUS, &(struct cpu_row){ *cpu, node });
		total += cpus.count;
	}
	sink_fact(file->out, "nodes", nullptr, count);
}

static void take_pmu_names(struct perf_file *file, struct cursor *in)
{
	for (u32 left = cursor_u32(in); left-- && !in->failed;) {
		u32 type = cursor_u32(in);

		if (equal(take_string(in), "ibs_op"))
			file->ibs_type = type;
	}
	file->events_settled = false;
}

/* For each node, a bitmap of the physical memory blocks that it has. */
static void take_memory_blocks(struct perf_file *file, struct cursor *in)
{
	const u64 most_ranges = 1 << 18;
	u64 version = cursor_u64(in), block = cursor_u64(in), ranges = 0;

	for (u64 left = cursor_u64(in); version == 1 && left-- && !in->failed;) {
		u64 node = cursor_u64(in), bits = (cursor_u64(in), cursor_u64(in));
		const u8 *map = cursor_take(in, (bits / 64 + !!(bits % 64)) * sizeof(u64));

		for (u64 first = 0, end; map && first < bits && ranges < most_ranges;
		     first = end + 1) {
			for (end = first; end < bits && (map[end / 8] >> end % 8 & 1);)
				end++;
			ranges += end > first;
			if (end > first)
				sink_put(file->out, TABLE_MEMORY,
					 &(struct memory_range){ first * block,
								 (end - first) * block, node });
		}
	}
}

bool perf_wants_feature(u64 feature)
{
	return feature <= PMU_NAMES || feature == MEMORY_TOPOLOGY || feature == LINE_SIZE;
}

void perf_take_feature(struct perf_file *file, u64 feature, struct cursor in)
{
	static const char *const facts[] = {
		[HOST] = "host", [KERNEL_RELEASE] = "kernel", [ARCH] = "arch", [CPU_NAME] = "cpu"
	};

	if (feature < ARRAY_SIZE(facts) && facts[feature])
		sink_fact(file->out, facts[feature], take_string(&in), 0);
	else if (feature == FEATURE_TRACING_DATA)
		for (int kind = 0; kind < POINT_COUNT; kind++)
			file->points[kind] = sched_point_parse(kind, in.at, cursor_left(&in));
	else if (feature == BUILD_ID)
		take_build_ids(file, &in);
	else if (feature == CPU_COUNTS)
		sink_fact(file->out, "cpus", nullptr, cursor_u64(&in) >> 32);
	else if (feature == CPU_ID)
		file->midr = strtoull(take_string(&in), nullptr, 16);
	else if (feature == COMMAND_LINE)
		take_command_line(file, &in);
	else if (feature == EVENT_NAMES)
		take_event_names(file, &in);
	else if (feature == NUMA_TOPOLOGY)
		take_nodes(file, &in);
	else if (feature == PMU_NAMES)
		take_pmu_names(file, &in);
	else if (feature == MEMORY_TOPOLOGY)
		take_memory_blocks(file, &in);
	else if (feature == LINE_SIZE)
		sink_fact(file->out, "line_size", nullptr, cursor_u32(&in));
}
