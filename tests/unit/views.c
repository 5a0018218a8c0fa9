// SPDX-License-Identifier: GPL-2.0-or-later
/* The renderers of a finding, which must all show what its view holds. */
#include "stage.h"

#include "analyze/compare/report_set.h"
#include "output/html/html.h"
#include "output/text/report.h"
#include "output/tui/pane.h"

static void print_as_text(FILE *out, const struct report_set *set)
{
	print_reports(&(struct terminal){ .out = out }, set,
		      &(struct text_options){ .findings = true });
}

static void print_everything(FILE *out, const struct report_set *set)
{
	print_reports(&(struct terminal){ .out = out }, set,
		      &(struct text_options){ .findings = true, .everything = true });
}

static void print_as_pane(FILE *out, const struct report_set *set)
{
	CLEANUP(pane_free) struct pane pane = { .width = 200 };

	pane_describe(&pane, set, set->findings.items, 0);
	pane_runs(&pane, set);
	vec_each (piece, &pane.pieces)
		fputs(piece->text, out);
}

static char *rendered(void (*render)(FILE *, const struct report_set *),
		      const struct report_set *set)
{
	char *text = nullptr;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	render(out, set);
	fclose(out);
	return text;
}

static void assert_all_show(const struct report_set *set, const char *part)
{
	assert_says(rendered(print_as_text, set), part);
	assert_says(rendered(print_as_pane, set), part);
	assert_says(rendered(print_report_page, set), part);
}

static struct report *add_staged_report(struct report_set *set, const char *note)
{
	STAGE(stage);
	sink_fact(&stage.loader.sink, "note", note, 0);
	stage_run(&stage, 0, 1000,
		  PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 }));

	struct report *report = vec_push(&set->reports, *stage_report(&stage));

	stage.report = (struct report){};
	return report;
}

#define STAGED_SET(name)                                                                           \
	CLEANUP(report_set_free) struct report_set name = {};                                      \
	add_staged_report(&name, "A note.");                                                       \
	report_set_gather(&name)

static struct report_line *first_line(const struct report_set *set)
{
	return set->reports.items->findings.items->lines.items;
}

static void add_report(struct report_set *set, const char *note)
{
	struct report *report = add_staged_report(set, note);
	struct report_access *access = report->findings.items->lines.items->accesses.items;
	struct location caller = access->where;

	report->summary.has_hardware = report->summary.by_latency = true;
	access->counts.samples[LOAD_LOCAL_HITM] = 71;
	access->counts.samples[LOAD_REMOTE_HITM] = 17;
	caller.function = "outermost";
	vec_push(&access->chain, access->where);
	vec_push(&access->chain, caller);
}

TEST(every_renderer_shows_hardware_counts_call_chains_and_all_notes)
{
	const char *const parts[] = { "HITM l/r",	"71/17",       "outermost",
				      "Of one.",	"Of another.", "In 2 of 2 recordings",
				      "offsets 0 and 8" };
	CLEANUP(report_set_free) struct report_set set = {};

	add_report(&set, "Of one.");
	add_report(&set, "Of another.");
	report_set_gather(&set);
	for (size_t part = 0; part < ARRAY_SIZE(parts); part++)
		assert_all_show(&set, parts[part]);
}

TEST(a_run_of_elements_is_one_row)
{
	STAGED_SET(set);
	struct report_line *line = first_line(&set);
	const struct report_access model = line->accesses.items[0];

	vec_each (access, &line->accesses)
		report_access_free(access);
	line->accesses.count = 0;
	for (u32 index = 0; index < 11; index++) {
		struct report_access *access = vec_push(&line->accesses, model);

		access->offset = index < 10 ? index : 16;
		access->size = 1;
		access->name = pool_format(&set.reports.items->strings, "slots[%u].on",
					   8 + access->offset);
		access->generic_name = "slots[].on";
		access->by_thread = (thread_costs){};
		access->tids = (u32_vec){};
		vec_push(&access->tids, index < 8 ? ALICE : BOB);
	}
	assert_all_show(&set, "slots[8..15].on");
	assert_all_show(&set, "slots[16..24].on");
	assert_says(rendered(print_as_text, &set), "AAAAAAAABB......B...");
	assert_says(rendered(print_everything, &set), "slots[9].on");
}

TEST(library_frames_are_folded)
{
	static const char *const functions[] = { "lock_inner", "lock_outer",   "visit",
						 "worker",     "start_thread", "clone" };
	STAGED_SET(set);

	vec_each (access, &first_line(&set)->accesses)
		for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
			vec_push(&access->chain, { .function = functions[i],
						   .file = "app.c",
						   .via = "",
						   .module = "/lib/libc.so.6",
						   .line = i + 1,
						   .in_library = i < 2 || i > 3 });
	assert_all_show(&set, "lock_outer and 1 library frame within it");
	assert_says(rendered(print_as_text, &set), "\n       from visit app.c:3\n"
						   "       from worker app.c:4\n"
						   "       from 2 library frames (libc.so.6)\n");
	assert_all_show(&set, "from visit app.c:3, and on as for A");
	assert_says(rendered(print_everything, &set), "from start_thread app.c:5\n");
}

TEST(if_one_place_does_not_fit_all_go_below_their_rows)
{
	STAGED_SET(set);
	struct report_access *accesses = first_line(&set)->accesses.items;

	accesses[0].where.function = "brief";
	assert_says(rendered(print_as_text, &set), "%  brief");
	accesses[1].where.function = "a_name_so_long_that_it_cannot_stand_beside_the_other_cells";
	assert_says(rendered(print_as_text, &set), "%\n               brief");
	assert_says(rendered(print_as_text, &set), "%\n               a_name_so_long");
}

TEST(the_strip_has_a_legend_and_the_browser_counts_transfers)
{
	STAGED_SET(set);

	set.reports.items->findings.items->pairs.items->transfers = 4711;
	assert_says(rendered(print_as_text, &set), "(the whole run of 1.00 s; . : = # rise to ");
	assert_says(rendered(print_as_pane, &set), "against thread-102: 4711 transfers seen");
}

TEST(a_thread_that_only_prepares_the_work_did_not_run_in_parallel)
{
	STAGE(stage);

	stage_run(&stage, 0, 400, PARTS({ .tid = PID }));
	stage_run(&stage, 400, 1000, PARTS({ .tid = ALICE }, { .tid = BOB }));
	assert_int_equal(stage_report(&stage)->summary.active_threads, 3);
	assert_int_equal(stage.report.summary.parallel_threads, 2);
}

TEST(teams_that_follow_each_other_did_not_run_in_parallel)
{
	STAGE(stage);

	stage_run(&stage, 0, 500, PARTS({ .tid = ALICE }, { .tid = BOB }));
	stage_run(&stage, 500, 1000, PARTS({ .tid = ALICE + 10 }, { .tid = BOB + 10 }));
	assert_int_equal(stage_report(&stage)->summary.active_threads, 4);
	assert_int_equal(stage.report.summary.parallel_threads, 2);
}

TEST(html_escapes_every_conversion_and_no_markup)
{
	AUTO_FREE char *text = nullptr;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	html(out, "<i a='%c'>%d %zu%% %.1f %.*s</i>%s", '\'', -3, (size_t)7, 0.5, 2, "<b>", "&");
	fclose(out);
	assert_string_equal(text, "<i a='&#39;'>-3 7% 0.5 &#60;b</i>&#38;");
}
