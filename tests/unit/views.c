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

static void print_as_pane(FILE *out, const struct report_set *set)
{
	CLEANUP(pane_free) struct pane pane = { .width = 200 };

	pane_describe(&pane, set, set->findings.items, 0);
	pane_runs(&pane, set);
	vec_each (piece, &pane.pieces)
		fputs(piece->text, out);
}

static void add_report(struct report_set *set, const char *note)
{
	STAGE(stage);
	sink_fact(&stage.loader.sink, "note", note, 0);
	stage_run(&stage, 0, 1000,
		  PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 }));

	struct report *report = vec_push(&set->reports, *stage_report(&stage));
	struct report_access *access = report->findings.items->lines.items->accesses.items;
	struct location caller = access->where;

	stage.report = (struct report){ 0 };
	report->summary.has_hardware = report->summary.by_latency = true;
	access->counts.samples[LOAD_LOCAL_HITM] = 71;
	access->counts.samples[LOAD_REMOTE_HITM] = 17;
	caller.function = "outermost";
	vec_push(&access->chain, access->where);
	vec_push(&access->chain, caller);
}

TEST(every_renderer_shows_hardware_counts_call_chains_and_all_notes)
{
	void (*const renderers[])(FILE *, const struct report_set *) = { print_as_text,
									 print_as_pane,
									 print_report_page };
	const char *const parts[] = { "HITM l/r",	"71/17",       "outermost",
				      "Of one.",	"Of another.", "In 2 of 2 recordings",
				      "offsets 0 and 8" };
	CLEANUP(report_set_free) struct report_set set = { 0 };

	add_report(&set, "Of one.");
	add_report(&set, "Of another.");
	report_set_gather(&set);
	for (size_t i = 0; i < ARRAY_SIZE(renderers); i++) {
		AUTO_FREE char *text = NULL;
		size_t size;
		FILE *out = checked(open_memstream(&text, &size));

		renderers[i](out, &set);
		fclose(out);
		for (size_t part = 0; part < ARRAY_SIZE(parts); part++)
			assert_contains(text, parts[part]);
	}
}

TEST(html_escapes_every_conversion_and_no_markup)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	html(out, "<i a='%c'>%d %zu%% %.1f %.*s</i>%s", '\'', -3, (size_t)7, 0.5, 2, "<b>", "&");
	fclose(out);
	assert_string_equal(text, "<i a='&#39;'>-3 7% 0.5 &#60;b</i>&#38;");
}
