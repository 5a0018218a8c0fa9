// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

enum {
	LONG = 1,
	PAIR,
	PAIRS,
	LONGS
};

/* struct pair { long left, right; }, and arrays of four of each. */
static void declare_types(struct stage *stage, enum language language)
{
	struct sink *sink = &stage->loader.sink;
	const struct type_row types[] = {
		{ .id = LONG, .name = "long", .size = 8 },
		{ .id = PAIR, .name = "struct pair", .size = 16, .kind = TYPE_RECORD },
		{ .id = PAIRS,
		  .name = "struct pair[4]",
		  .size = 64,
		  .kind = TYPE_ARRAY,
		  .element = PAIR },
		{ .id = LONGS, .name = "long[4]", .size = 32, .kind = TYPE_ARRAY, .element = LONG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct type_row row = types[i];

		row.alignment = 8;
		row.language = language;
		sink_put(sink, TABLE_TYPES, &row);
	}
	sink_put(sink, TABLE_MEMBERS, &(struct member_row){ 0, 8, "left", PAIR, LONG });
	sink_put(sink, TABLE_MEMBERS, &(struct member_row){ 8, 8, "right", PAIR, LONG });
}

static void name(struct stage *stage, u64 offset, u64 base, u32 type, enum storage storage,
		 const char *variable)
{
	sink_put(&stage->loader.sink, TABLE_DATA_NAMES,
		 &(struct data_name){ .ip = TEXT,
				      .address = DATA + offset,
				      .base = DATA + base,
				      .size = stage->loader.recording.types.items[type - 1].size,
				      .name = variable,
				      .mapping = 1,
				      .type = type,
				      .storage = storage });
}

static const struct finding *contend(struct stage *stage, u64 first, u64 second)
{
	stage_run(stage, 0, 1000,
		  PARTS({ ALICE, ADD, .address = DATA + first },
			{ BOB, ADD, .address = DATA + second }));
	assert_int_equal(stage_report(stage)->findings.count, 1);
	return stage->report.findings.items;
}

TEST(members_are_parted_in_the_source_language)
{
	static const char *const advice[] = {
		[LANGUAGE_C] = "alignas(64) on `right`; struct pair grows from 16 to 128 bytes.",
		[LANGUAGE_CXX] = "alignas(64) on `right`",
		[LANGUAGE_RUST] = "wrap `right` in `#[repr(align(64))] struct Padded<T>(T);`",
		[LANGUAGE_GO] =
			"add `_ [64]byte` before `right`; struct pair grows from 16 to 80 bytes.",
	};

	for (enum language language = LANGUAGE_C; language <= LANGUAGE_GO; language++) {
		STAGE(stage);
		declare_types(&stage, language);
		name(&stage, 16, 0, PAIRS, STORAGE_GLOBAL, "pairs");

		const struct finding *finding = contend(&stage, 16, 24);

		assert_string_equal(finding->lines.items->accesses.items[1].name, "pairs[1].right");
		assert_says(fix_text(&stage.report, finding->fixes.items), advice[language]);
	}
}

TEST(elements_are_padded)
{
	STAGE(stage);
	declare_types(&stage, LANGUAGE_C);
	name(&stage, 0, 0, PAIRS, STORAGE_GLOBAL, "pairs");
	assert_says(fix_text(&stage.report, contend(&stage, 0, 16)->fixes.items),
		    "from 16 to 64 bytes, and the array from 64 to 256");
	assert_string_equal(stage.report.findings.items->name, "pairs[].left");
}

TEST(separate_variables_are_aligned)
{
	STAGE(stage);
	declare_types(&stage, LANGUAGE_C);
	name(&stage, 0, 0, LONG, STORAGE_GLOBAL, "hits");
	name(&stage, 8, 8, LONG, STORAGE_GLOBAL, "misses");
	assert_says(fix_text(&stage.report, contend(&stage, 0, 8)->fixes.items),
		    "alignas(64) on the variables `hits` and `misses`");
}

TEST(separate_allocations_need_an_aligned_allocator)
{
	STAGE(stage);
	declare_types(&stage, LANGUAGE_C);
	for (u64 offset = 0; offset <= 32; offset += 32) {
		name(&stage, offset, offset, PAIR, STORAGE_POINTEE, "self");
		sink_put(&stage.loader.sink, TABLE_ALLOCATIONS,
			 &(struct allocation){ .address = DATA + offset,
					       .size = 16,
					       .ip = TEXT + 9,
					       .pid = PID,
					       .mapping = 1 });
	}
	sink_put(&stage.loader.sink, TABLE_CODE_NAMES,
		 &(struct code_name){ .ip = TEXT + 8,
				      .function = "pair_new",
				      .file = "/src/app.c",
				      .mapping = 1,
				      .line = 12 });

	const struct finding *finding = contend(&stage, 0, 32);

	assert_contains(finding->subject, "two separate 16-byte objects from pair_new, app.c:12");
	assert_says(fix_text(&stage.report, finding->fixes.items), "aligned_alloc(64, 64)");
}

TEST(true_sharing_gets_no_padding)
{
	STAGE(stage);
	declare_types(&stage, LANGUAGE_C);
	name(&stage, 0, 0, LONGS, STORAGE_GLOBAL, "totals");
	assert_says(fix_text(&stage.report, contend(&stage, 8, 8)->fixes.items),
		    "Padding will not help");
}

TEST(unknown_data_is_not_given_a_name)
{
	STAGE(stage);

	const struct finding *finding = contend(&stage, 0, 8);

	assert_string_equal(finding->lines.items->accesses.items->name, "");
	assert_says(remark_text(&finding->hint), "build it with -g");
	assert_says(fix_text(&stage.report, finding->fixes.items), "offsets 0 and 8");
}

TEST(lines_with_the_same_fields_are_one_finding)
{
	STAGE(stage);
	declare_types(&stage, LANGUAGE_C);
	for (u64 line = 0; line < 2; line++) {
		name(&stage, 256 * line, 256 * line, PAIR, STORAGE_POINTEE, "self");
		stage_run(&stage, 500 * line, 500 * (line + 1),
			  PARTS({ ALICE, ADD, .address = DATA + 256 * line },
				{ BOB, ADD, .address = DATA + 256 * line + 8 }));
	}
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_int_equal(stage.report.findings.items->lines.count, 2);
	assert_string_equal(stage.report.findings.items->name,
			    "struct pair.left, struct pair.right");
}

TEST(a_fix_says_which_members_move_where_after_its_recording_is_freed)
{
	struct stage stage;

	stage_init(&stage);
	declare_types(&stage, LANGUAGE_RUST);
	name(&stage, 16, 0, PAIRS, STORAGE_GLOBAL, "pairs");
	contend(&stage, 16, 24);

	CLEANUP(report_free) struct report report = stage.report;

	stage.report = (struct report){ 0 };
	stage_free(&stage);

	const struct fix *fix = report.findings.items->fixes.items;

	assert_int_equal(fix->kind, FIX_ALIGN_MEMBERS);
	assert_int_equal(fix->language, LANGUAGE_RUST);
	assert_string_equal(fix->type.name, "struct pair");
	assert_int_equal(fix->parts.count, 1);
	assert_string_equal(fix->parts.items->name, "right");
	assert_int_equal(fix->parts.items->offset, 8);
	assert_int_equal(fix->parts.items->new_offset, 64);
	assert_int_equal(fix->new_size, 128);
}

TEST(every_kind_of_remark_has_words)
{
	for (enum remark_kind kind = REMARK_NONE + 1; kind < REMARK_KINDS; kind++) {
		AUTO_FREE char *text = remark_text(&(struct remark){ .kind = kind, .name = "app" });

		assert_true(*text);
		assert_null(strchr(text, '{'));
	}
}
