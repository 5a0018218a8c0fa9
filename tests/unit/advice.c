// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

enum {
	LONG = 1,
	PAIR,
	PAIRS,
	LONGS,
	FOUR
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

	stage.report = (struct report){};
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

static const struct fix *first_fix(struct stage *stage, const struct part *parts)
{
	stage_run(stage, 0, 1000, parts);
	assert_int_equal(stage_report(stage)->findings.count, 1);
	assert_true(stage->report.findings.items->fixes.count);
	return stage->report.findings.items->fixes.items;
}

TEST(the_cure_for_true_sharing_depends_on_the_writers)
{
	static const struct {
		u8 alice, bob;
		enum fix_kind cure;
	} cases[] = {
		{ ADD, ADD, FIX_COPY_PER_THREAD },
		{ ADD, READ, FIX_WRITE_LESS_OFTEN },
		{ WRITE, WRITE, FIX_STORE_IF_CHANGED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		STAGE(stage);
		assert_int_equal(first_fix(&stage, PARTS({ ALICE, cases[i].alice, .address = DATA },
							 { BOB, cases[i].bob, .address = DATA }))
					 ->kind,
				 cases[i].cure);
	}
}

/* A struct of four longs, of which each thread writes every other one. */
static const struct fix *fix_for_four(struct stage *stage, enum language language, bool in_library)
{
	static const char *const members[] = { "a", "b", "c", "d" };
	struct sink *sink = &stage->loader.sink;

	declare_types(stage, language);
	sink_put(sink, TABLE_TYPES,
		 &(struct type_row){ .id = FOUR,
				     .name = "Four",
				     .size = 32,
				     .alignment = 8,
				     .kind = TYPE_RECORD,
				     .language = language,
				     .in_library = in_library });
	for (u64 i = 0; i < ARRAY_SIZE(members); i++) {
		sink_put(sink, TABLE_MEMBERS,
			 &(struct member_row){ 8 * i, 8, members[i], FOUR, LONG });
		name(stage, 8 * i, 0, FOUR, STORAGE_GLOBAL, "four");
	}
	for (u64 tick = 0; tick < 1000; tick++)
		stage_run(stage, tick, tick + 1,
			  PARTS({ ALICE, ADD, .address = DATA + tick % 2 * 16 },
				{ BOB, ADD, .address = DATA + 8 + tick % 2 * 16 }));
	assert_verdict(stage, VERDICT_FALSE_SHARING);
	return stage->report.findings.items->fixes.items;
}

TEST(members_are_grouped_by_writer_where_that_saves_lines)
{
	STAGE(stage);

	const struct fix *fix = fix_for_four(&stage, LANGUAGE_C, false);

	assert_says(
		fix_text(&stage.report, fix),
		"Move `b` and `d` to the end, with alignas(64) on the first; it grows from 32 to 128 bytes.");
	assert_says(fix_text(&stage.report, fix), "on `b`, `c` and `d`; Four grows from 32 to 256");
}

TEST(rust_wraps_every_member_of_the_second_writer)
{
	STAGE(stage);
	assert_says(fix_text(&stage.report, fix_for_four(&stage, LANGUAGE_RUST, false)),
		    "wrap `b` and `d` in");
}

TEST(a_type_of_a_library_is_never_edited)
{
	STAGE(stage);
	assert_int_equal(fix_for_four(&stage, LANGUAGE_CXX, true)->kind, FIX_SEPARATE_INSTANCES);
	assert_int_equal(stage.report.findings.items->fixes.count, 1);
}

TEST(a_misplaced_object_of_an_aligned_type_needs_only_another_allocator)
{
	const struct fix fix = { .kind = FIX_PAD_ELEMENTS,
				 .language = LANGUAGE_C,
				 .alignment = 64,
				 .type.name = "struct slot",
				 .old_size = 64,
				 .new_size = 64,
				 .is_aligned_already = true,
				 .needs_aligned_allocator = true };

	assert_says(fix_text(nullptr, &fix),
		    "does not start on one. Get it from aligned_alloc(64, n * 64)");
}

TEST(idioms_are_known_by_their_functions)
{
	static const char *const cases[][2] = {
		{ "std::_Sp_counted_base<(__gnu_cxx::_Lock_policy)2>::_M_release", "shared-ptr" },
		{ "<alloc::sync::Arc<T,A> as core::clone::Clone>::clone", "arc" },
		{ "<std::sys::sync::rwlock::futex::RwLock>::read", "read-lock" },
		{ "sync.(*RWMutex).RLock", "read-lock" },
		{ "pthread_rwlock_wrlock", "write-lock" },
		{ "runtime.chansend1", "channel" },
		{ "_int_free", "malloc" },
		{ "_Py_DecRefShared", "python-reference" },
	};
	bool begins;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(idiom_of_function(cases[i][0], true, &begins)->keyword,
				    cases[i][1]);
	assert_null(idiom_of_function(cases[1][0], false, &begins));
	assert_null(idiom_of_function("pthread_mutex_lock", true, &begins));
}

TEST(every_kind_of_remark_has_words)
{
	for (enum remark_kind kind = REMARK_NONE + 1; kind < REMARK_KINDS; kind++) {
		AUTO_FREE char *text = remark_text(&(struct remark){ .kind = kind, .name = "app" });

		assert_true(*text);
		assert_null(strchr(text, '{'));
	}
}
