// SPDX-License-Identifier: GPL-2.0-or-later
/* The keys of findings, and what rests on them: the accept file, `check` and `diff`. */
#include "stage.h"

#include "analyze/compare/accept.h"
#include "analyze/compare/difference.h"
#include "analyze/compare/gate.h"
#include "analyze/compare/report_set.h"

enum {
	LONG = 1,
	BIG
};

/* The fields of the variable `big`, in two distant lines. */
enum {
	ASKED = 0,
	PARSED = 8,
	STORED = 16,
	IN = 512,
	OUT = 520
};

struct run {
	struct stage stage;
	struct report_set set;
};

static void run_free(struct run *run)
{
	report_set_free(&run->set);
	stage_free(&run->stage);
}

#define RUN(name)                                                                                  \
	CLEANUP(run_free) struct run name = {};                                                    \
	stage_init(&(name).stage)

/* Each field has an instruction of its own. */
static struct part use(u32 tid, u8 kind, u64 field)
{
	return (struct part){
		.tid = tid, .kind = kind, .address = DATA + field, .ip = TEXT + field
	};
}

static void declare_big(struct run *run)
{
	const struct member_row members[] = {
		{ ASKED, 8, "asked", BIG, LONG },   { PARSED, 8, "parsed", BIG, LONG },
		{ STORED, 8, "stored", BIG, LONG }, { IN, 8, "in", BIG, LONG },
		{ OUT, 8, "out", BIG, LONG },
	};
	struct sink *sink = &run->stage.loader.sink;

	sink_put(sink, TABLE_TYPES,
		 &(struct type_row){ .id = LONG, .name = "long", .size = 8, .alignment = 8 });
	sink_put(sink, TABLE_TYPES,
		 &(struct type_row){ .id = BIG,
				     .name = "struct big",
				     .size = 1024,
				     .alignment = 8,
				     .kind = TYPE_RECORD });
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		sink_put(sink, TABLE_MEMBERS, &members[i]);
		sink_put(sink, TABLE_DATA_NAMES,
			 &(struct data_name){ .ip = TEXT + members[i].offset,
					      .address = DATA + members[i].offset,
					      .base = DATA,
					      .size = 1024,
					      .name = "big",
					      .mapping = 1,
					      .type = BIG,
					      .storage = STORAGE_GLOBAL });
	}
}

/* Two threads each add to a field, between two times of the run in milliseconds. */
static void contend(struct run *run, u64 from, u64 to, u64 first, u64 second)
{
	const struct part parts[] = { use(ALICE, ADD, first), use(BOB, ADD, second), {} };

	stage_run(&run->stage, from, to, parts);
	stage_probes(&run->stage, from, 4, parts);
}

static void compute(struct run *run, u64 from, u64 to)
{
	stage_run(&run->stage, from, to, PARTS({ .tid = ALICE }, { .tid = BOB }));
}

static struct report_set *finish(struct run *run)
{
	if (!run->set.reports.count) {
		stage_report(&run->stage);
		analyze_rows(vec_extend(&run->set.reports, 1), &run->stage.loader,
			     &run->stage.modules, &run->stage.options);
		report_set_gather(&run->set);
	}
	return &run->set;
}

static const struct finding *finding_of(struct run *run, size_t index)
{
	assert_true(index < finish(run)->findings.count);
	return run->set.findings.items[index].finding;
}

static void contend_twice(struct run *run)
{
	contend(run, 0, 600, PARSED, STORED);
	contend(run, 600, 1000, IN, OUT);
}

/* False sharing for some of the run's 1000 milliseconds, analysed as for `diff`. */
static void contend_for(struct run *run, u64 milliseconds)
{
	run->stage.options.keeps_small_findings = true;
	declare_big(run);
	if (milliseconds)
		contend(run, 0, milliseconds, PARSED, STORED);
	compute(run, milliseconds, 1000);
}

static struct change only_change(struct run *old, struct run *new)
{
	CLEANUP(difference_free) struct difference difference = {};

	difference_find(&difference, finish(old), finish(new));
	assert_int_equal(difference.changes.count, 1);
	return difference.changes.items[0];
}

TEST(a_rare_field_changes_the_name_but_not_the_key)
{
	RUN(plain);
	RUN(rare);
	contend_for(&plain, 1000);
	declare_big(&rare);
	contend(&rare, 0, 500, PARSED, STORED);
	stage_run(&rare.stage, 500, 505, PARTS(use(ALICE, ADD, ASKED), use(BOB, ADD, STORED)));
	contend(&rare, 505, 1000, PARSED, STORED);
	assert_contains(finding_of(&rare, 0)->name, "big.asked");
	assert_string_equal(finding_of(&rare, 0)->key, "big.parsed");
	assert_string_equal(finding_of(&plain, 0)->key, "big.parsed");

	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};

	accept_findings(finish(&rare), finding_of(&plain, 0)->name, &unmatched);
	accept_findings(finish(&plain), finding_of(&rare, 0)->name, &unmatched);
	assert_int_equal(unmatched.lines.count, 0);
}

TEST(distant_lines_of_one_struct_have_different_keys)
{
	RUN(run);
	declare_big(&run);
	contend_twice(&run);
	assert_string_equal(finding_of(&run, 0)->key, "big.parsed");
	assert_string_equal(finding_of(&run, 1)->key, "big.in");
}

TEST(findings_of_a_stripped_program_are_told_apart)
{
	RUN(both);
	RUN(one);
	contend_twice(&both);
	contend(&one, 0, 600, PARSED, STORED);
	compute(&one, 600, 1000);
	assert_string_equal(finding_of(&both, 1)->key, "data in app+0x200");

	CLEANUP(difference_free) struct difference difference = {};
	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};

	difference_find(&difference, finish(&both), finish(&one));
	assert_int_equal(difference.changes.count, 2);
	assert_int_equal(difference.changes.items[0].outcome, OUTCOME_UNCHANGED);
	assert_int_equal(difference.changes.items[1].outcome, OUTCOME_FIXED);
	accept_findings(finish(&both), finding_of(&one, 0)->key, &unmatched);
	assert_true(both.set.findings.items[0].accepted);
	assert_false(both.set.findings.items[1].accepted);
}

TEST(a_finding_of_a_rebuilt_stripped_program_is_not_called_fixed)
{
	RUN(old);
	RUN(new);
	old.stage.loader.recording.mappings.items->identity = "one build";
	new.stage.loader.recording.mappings.items->identity = "another";
	contend(&old, 0, 1000, PARSED, STORED);
	contend(&new, 0, 1000, IN, OUT);

	CLEANUP(difference_free) struct difference difference = {};

	difference_find(&difference, finish(&old), finish(&new));
	assert_int_equal(difference.changes.count, 2);
	vec_each (change, &difference.changes)
		assert_int_equal(change->uncertainty, UNCERTAINTY_NO_SYMBOLS);
}

TEST(an_accept_file_is_read_as_people_write_it)
{
	static const char *const files[] = {
		"big.parsed\nbig.in\n",
		"big.in, big.out\r\nbig.parsed, big.stored",
		"big.stored,big.parsed\rbig.out ,\tbig.in,\r",
		"# known\n\n  big.parsed# at exit\nbig.in\t#later\n#big.gone\n",
		"FAILED: big.parsed  # big.parsed, big.stored\n\"big.in\"\u00a0\n",
		"big.asked, big.parsed and 2 more\n\ufeffbig.in\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};

		RUN(run);
		declare_big(&run);
		contend_twice(&run);
		assert_int_equal(gate_judge(finish(&run), DEFAULT_MIN_SHARE), GATE_FAILED);
		accept_findings(finish(&run), files[i], &unmatched);
		assert_int_equal(gate_judge(finish(&run), DEFAULT_MIN_SHARE), GATE_PASSED);
		assert_int_equal(unmatched.lines.count, 0);
	}
}

TEST(a_line_that_matches_nothing_gets_the_nearest_key)
{
	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};

	RUN(run);
	declare_big(&run);
	contend_twice(&run);
	accept_findings(finish(&run), "# ours\r\nbig.inn # typo\r\nbig.prased\r\n", &unmatched);
	assert_int_equal(unmatched.lines.count, 2);
	assert_int_equal(unmatched.lines.items[0].number, 2);
	assert_string_equal(unmatched.lines.items[0].text, "big.inn");
	assert_string_equal(unmatched.lines.items[0].nearest_key, "big.in");
	assert_string_equal(unmatched.lines.items[1].nearest_key, "big.parsed");
	assert_int_equal(gate_judge(finish(&run), DEFAULT_MIN_SHARE), GATE_FAILED);
}

TEST(crossing_the_threshold_is_neither_fixed_nor_new)
{
	RUN(above);
	RUN(below);
	RUN(without);
	RUN(large);
	contend_for(&above, 27);
	contend_for(&below, 23);
	contend_for(&without, 0);
	contend_for(&large, 300);
	assert_int_equal(only_change(&above, &below).outcome, OUTCOME_UNCHANGED);
	assert_int_equal(only_change(&below, &above).outcome, OUTCOME_UNCHANGED);
	assert_int_equal(only_change(&above, &without).uncertainty, UNCERTAINTY_NEAR_LIMIT);
	assert_int_equal(only_change(&large, &below).outcome, OUTCOME_CHANGED);
	assert_int_equal(only_change(&large, &without).outcome, OUTCOME_FIXED);
	assert_int_equal(only_change(&without, &large).outcome, OUTCOME_NEW);
	assert_status(&below.stage, STATUS_CLEAN);
}

TEST(shares_of_time_and_of_latency_are_not_compared)
{
	RUN(timer);
	RUN(pmu);
	RUN(without);
	contend_for(&timer, 100);
	contend_for(&pmu, 900);
	contend_for(&without, 0);
	finish(&pmu);
	pmu.set.reports.items->summary.by_latency = true;
	assert_int_equal(only_change(&timer, &pmu).outcome, OUTCOME_REMAINS);
	assert_int_equal(only_change(&pmu, &without).outcome, OUTCOME_FIXED);
}

TEST(a_mixed_line_that_became_true_sharing_is_one_change)
{
	const struct part parts[] = { use(ALICE, ADD, STORED),
				      use(ALICE, ADD, ASKED),
				      use(BOB, ADD, STORED),
				      use(BOB, ADD, PARSED),
				      {} };

	RUN(mixed);
	RUN(padded);
	declare_big(&mixed);
	stage_run(&mixed.stage, 0, 1000, parts);
	stage_probes(&mixed.stage, 0, 8, parts);
	declare_big(&padded);
	contend(&padded, 0, 1000, STORED, STORED);
	assert_verdict(&mixed.stage, VERDICT_MIXED);
	assert_verdict(&padded.stage, VERDICT_TRUE_SHARING);
	assert_string_equal(finding_of(&mixed, 0)->key, finding_of(&padded, 0)->key);
	assert_int_equal(only_change(&mixed, &padded).outcome, OUTCOME_CHANGED);
}

/* The run has true sharing, which does not fail, and lacks the false sharing of an earlier one. */
static void assert_incomplete(struct run *run, const char *reason)
{
	CLEANUP(difference_free) struct difference difference = {};

	RUN(earlier);
	contend_for(&earlier, 1000);
	declare_big(run);
	contend(run, 0, 1000, IN, IN);
	assert_verdict(&run->stage, VERDICT_TRUE_SHARING);
	assert_says(conclusion_text(&run->stage.report), reason);
	assert_int_equal(gate_judge(finish(run), DEFAULT_MIN_SHARE), GATE_INCONCLUSIVE);
	difference_find(&difference, finish(&earlier), finish(run));
	assert_int_equal(vec_last(&difference.changes)->outcome, OUTCOME_UNKNOWN);
}

TEST(findings_do_not_hide_that_a_recording_is_incomplete)
{
	RUN(blind);
	RUN(cut);
	RUN(lossy);
	sink_fact(&blind.stage.loader.sink, "blind_spot", "Process 7 was not profiled.", 0);
	sink_fact(&blind.stage.loader.sink, "blind_spot", "Process 8 was not profiled.", 0);
	assert_incomplete(&blind, "could not be profiled");
	assert_says(remark_text(&blind.stage.report.summary.notes.items[0]), "Process 7");
	assert_says(remark_text(&blind.stage.report.summary.notes.items[1]), "Process 8");
	sink_fact(&cut.stage.loader.sink, "partial", nullptr, 1);
	assert_incomplete(&cut, "cut short");
	sink_put(&lossy.stage.loader.sink, TABLE_LOSSES, &(struct loss){ .count = 5000 });
	assert_incomplete(&lossy, "samples were lost");
}

TEST(false_sharing_fails_even_in_an_incomplete_recording)
{
	RUN(run);
	sink_fact(&run.stage.loader.sink, "blind_spot", "Process 7 was not profiled.", 0);
	contend_for(&run, 1000);
	assert_int_equal(gate_judge(finish(&run), DEFAULT_MIN_SHARE), GATE_FAILED);
}
