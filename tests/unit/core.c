// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "events/event.h"
#include "os/address_spaces.h"
#include "os/sysfs.h"
#include "os/topology.h"
#include "symbols/jit.h"
#include "util/hashmap.h"
#include "util/suggest.h"
#include "util/text.h"

#include <errno.h>

TEST(table_agrees_with_an_array)
{
	struct entry {
		u64 key, value;
	};
	AUTO_HASHMAP HASHMAP(struct entry) table = {};
	u64 model[300] = {};

	for (int step = 0; step < 20000; step++) {
		u64 key = random_below(ARRAY_SIZE(model));
		auto found = hashmap_find(&table, key);

		assert_int_equal(found ? found->value : 0, model[key]);
		if (found && random_below(2)) {
			hashmap_remove(&table, found);
			model[key] = 0;
		} else {
			model[key] = hashmap_get(&table, key)->value = random_number() | 1;
		}
	}
}

TEST(mappings_agree_with_a_page_table)
{
	CLEANUP(spaces_free) struct spaces spaces = {};
	struct {
		u32 id;
		u64 offset;
	} pages[64] = {};

	for (u32 id = 1; id < 500; id++) {
		struct mapping mapping = { .start = random_below(56),
					   .size = random_below(9),
					   .offset = 1000 * (u64)id,
					   .path = "",
					   .id = id,
					   .pid = 7 };

		spaces_apply_mapping(&spaces, &mapping);
		for (u64 i = 0; i < mapping.size; i++) {
			pages[mapping.start + i].id = id;
			pages[mapping.start + i].offset = mapping.offset + i;
		}
		for (u64 page = 0; page < ARRAY_SIZE(pages); page++) {
			const struct mapping *found =
				process_mapping(spaces_process(&spaces, 7), page);

			assert_int_equal(found ? found->id : 0, pages[page].id);
			assert_int_equal(found ? found->offset + page - found->start : 0,
					 pages[page].offset);
		}
	}
}

TEST(numbers_are_not_taken_for_pointers_to_data)
{
	CLEANUP(spaces_free) struct spaces spaces = {};
	const u64 code = 0x550000000000, data = 0x7f0000000000, size = 1 << 20;

	spaces_apply_mapping(
		&spaces, &(struct mapping){ .start = code, .size = size, .path = "", .pid = 7 });
	spaces_apply_mapping(&spaces, &(struct mapping){ .start = data,
							 .size = size,
							 .path = "",
							 .pid = 7,
							 .flags = MAPPING_WRITABLE });

	const struct process *process = spaces_process(&spaces, 7);

	assert_true(process_may_write(process, data + 8));
	assert_true(process_may_write(process, data - size)); /* as after mremap() */
	assert_false(process_may_write(process, code + 8));
	assert_false(process_may_write(process, 10000000));
	assert_false(process_may_write(process, 24757984046586)); /* nanoseconds since boot */
}

TEST(unprintable_bytes_are_escaped)
{
	AUTO_FREE char *text = text_printable(
		"gr\xc3\xbc\xc3\x9f \033[31m\xff\n\xc2\x9b\xe2\x80\xae"); // NOLINT: on purpose

	assert_string_equal(text,
			    "gr\xc3\xbc\xc3\x9f \\x1b[31m\\xff\\x0a\\xc2\\x9b\\xe2\\x80\\xae");
}

TEST(command_lines_are_quoted_for_a_shell)
{
	AUTO_FREE char *line =
		text_command_line((char *[]){ "sh", "-c", "echo it's", "", nullptr });

	assert_string_equal(line, "sh -c 'echo it'\\''s' ''");
}

TEST(cpu_lists_are_parsed_or_refused)
{
	const char *const bad[] = { "3-1", "1,,2", "x", "1-", "0-99999999" };
	AUTO_VEC u32_vec cpus = {};

	assert_true(parse_cpu_list("0-2, 8", &cpus));
	assert_memory_equal(cpus.items, ((u32[]){ 0, 1, 2, 8 }), 4 * sizeof(u32));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_cpu_list(bad[i], &cpus));
}

TEST(topology_comes_from_sysfs)
{
	struct topology topology;
	struct error error;

	scratch_file("sys/devices/system/cpu/online", "1-2,5");
	scratch_file("sys/devices/system/cpu/cpu1/cache/index0/coherency_line_size", "128");
	scratch_file("sys/devices/system/node/online", "0,3");
	scratch_file("sys/devices/system/node/node3/cpulist", "4-7");
	assert_true(topology_read(&topology, scratch(), &error));
	assert_int_equal(topology.cpus.count, 3);
	assert_int_equal(topology.cpus.items[2].node, 3);
	assert_int_equal(topology.nodes, 2);
	assert_int_equal(topology.line_size, 128);
	topology_free(&topology);
}

TEST(denial_names_the_setting)
{
	struct error error;

	scratch_file("proc/sys/kernel/perf_event_paranoid", "4");
	event_explain(&error, EACCES, scratch(), false);
	assert_contains(error.message, "sysctl kernel.perf_event_paranoid=2");
	event_explain(&error, EPERM, scratch(), false);
	assert_contains(error.message, "--cap-add PERFMON");
}

TEST(only_close_words_are_suggested)
{
	struct suggestion close = { .typed = "reprot" }, far = { .typed = "banana" };

	for (const char *const *word = (const char *[]){ "record", "report", nullptr }; *word;
	     word++) {
		suggestion_offer(&close, *word);
		suggestion_offer(&far, *word);
	}
	assert_string_equal(close.best, "report");
	assert_string_equal(far.best, "");
}

TEST(jit_maps_read_the_same_from_any_editor)
{
	char text[] = "\xef\xbb\xbf"
		      "0x10 0x8 void A.b(int)\r\n\r\n  20 4   c  \r\nnonsense\n";
	AUTO_FCLOSE FILE *file = fmemopen(text, strlen(text), "r");
	CLEANUP(pool_free) struct pool strings = {};
	struct jit_map map = {};

	jit_map_parse(&map, &strings, file);
	assert_int_equal(map.symbols.count, 2);
	assert_int_equal(map.symbols.items[0].start, 0x10);
	assert_string_equal(map.symbols.items[0].name, "void A.b(int)");
	assert_string_equal(map.symbols.items[1].name, "c");
	vec_free(&map.symbols);
}
