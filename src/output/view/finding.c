// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/finding.h"

#include "output/view/evidence.h"
#include "output/view/line.h"
#include "output/words/fixes.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"

#include <inttypes.h>

enum {
	COUNTED_PAIRS = 12
};

static const char *extent_of(struct finding_view *view, const struct finding *finding)
{
	bool estimated = finding->line_count > finding->lines.count;

	if (finding->line_count == 1)
		return line_name(view, finding->lines.items);
	return TEXT("%s%" PRIu64 " lines", estimated ? "about " : "", finding->line_count);
}

static void add_about(struct finding_view *view, const struct report_set *set)
{
	const struct set_finding *entry = view->entry;

	add_item(&view->about, "", entry->finding->subject);
	if (entry->finding->verdict == VERDICT_MIXED)
		add_item(&view->about, "",
			 TEXT("The false sharing costs %s.",
			      KEEP(cost_phrase(entry->false_shares))));
	if (set->reports.count > 1)
		add_item(&view->about, "",
			 TEXT("In %u of %zu recordings. Shown at its worst, in [%td, %s].",
			      entry->reports, set->reports.count,
			      entry->report - set->reports.items + 1, entry->report->summary.host));
}

static void add_pair_counts(struct finding_view *view)
{
	const struct finding *finding = view->entry->finding;
	size_t shown = MIN(finding->pairs.count, COUNTED_PAIRS),
	       left = finding->pairs.count - shown;

	for (size_t i = 0; i < shown; i++) {
		const struct thread_pair *pair = &finding->pairs.items[i];

		add_item(&view->advice, "Who:",
			 TEXT("%s: %" PRIu64 " transfer%s seen",
			      KEEP(thread_pair_phrase(view->report, pair)), pair->transfers,
			      plural(pair->transfers)));
	}
	if (left)
		add_item(&view->advice, "Who:", TEXT("and %zu more pair%s", left, plural(left)));
}

static void add_when(struct finding_view *view)
{
	const struct finding *finding = view->entry->finding;
	const char *strip = TEXT("|%s| %.2f to %.2f s", KEEP(timeline_strip(finding)),
				 seconds(finding->first), seconds(finding->last));
	const char *legend = TEXT("(%s)", KEEP(timeline_legend(view->report, finding)));

	vec_push(&view->advice, { .label = "When:", .text = strip, .is_chart = true });
	vec_push(&view->advice, { .label = "When:", .text = legend, .is_chart = true });
}

static void add_advice(struct finding_view *view, const struct view_options *options)
{
	const struct report *report = view->entry->report;
	const struct finding *finding = view->entry->finding;

	if (options->pair_counts)
		add_pair_counts(view);
	else if (finding->pairs.count)
		add_item(&view->advice, "Who:", KEEP(thread_pairs_phrase(report, finding)));
	add_when(view);
	vec_each (fix, &finding->fixes) {
		add_item(&view->advice, "Fix:", KEEP(fix_text(report, fix)));
		vec_last(&view->advice)->style = STYLE_GOOD;
	}
	if (report->explains)
		add_evidence(&view->advice, &view->strings, report, finding);
	if (finding->hint.kind)
		add_item(&view->advice, "Hint:", KEEP(remark_text(&finding->hint)));
}

struct finding_view view_finding(const struct report_set *set, const struct set_finding *entry,
				 const struct view_options *options)
{
	const struct finding *finding = entry->finding;
	size_t shown = MIN(finding->lines.count - options->first_line, options->max_lines);
	AUTO_FREE char *share = cost_phrase(entry->shares);
	struct finding_view view = {
		.report = entry->report,
		.entry = entry,
		.number = entry - set->findings.items + 1,
		.verdict = verdict_phrase(finding->verdict),
		.verdict_style =
			finding->verdict == VERDICT_TRUE_SHARING ? STYLE_WARNING : STYLE_BAD,
		.hidden_lines = finding->lines.count - shown,
	};

	view.cost = pool_format(&view.strings, "%s of %s", share, report_unit(entry->report));
	view.extent = extent_of(&view, finding);
	add_about(&view, set);
	add_columns(&view);
	for (size_t i = 0; i < shown; i++)
		vec_push(&view.lines,
			 view_line(&view, &finding->lines.items[options->first_line + i], options));
	add_advice(&view, options);
	return view;
}

struct finding_view view_other_lines(const struct report_set *set, const struct report *report,
				     const struct view_options *options)
{
	struct finding_view view = { .report = report };
	size_t count = report->other_lines.count;
	AUTO_FREE char *which =
		format(" in [%td, %s]", report - set->reports.items + 1, report->summary.host);

	if (!count)
		return view;
	add_item(
		&view.about, "",
		pool_format(
			&view.strings,
			"%zu other line%s%s had a HITM or a peer hit. That alone does not prove contention.",
			count, plural(count), set->reports.count > 1 ? which : ""));
	vec_last(&view.about)->style = STYLE_BOLD;
	add_columns(&view);
	vec_each (line, &report->other_lines)
		vec_push(&view.lines, view_line(&view, line, options));
	return view;
}

void finding_view_free(struct finding_view *view)
{
	vec_each (line, &view->lines)
		line_view_free(line);
	vec_free(&view->lines);
	vec_free(&view->about);
	vec_free(&view->columns);
	vec_free(&view->advice);
	pool_free(&view->strings);
}

char *narrow_cell(const struct view_column *column, const char *cell)
{
	char *text = column->kind == COLUMN_FIELD ? short_name(cell) : format("%s", cell);

	return column->width ? elide(text, column->width) : text;
}

u32 byte_map_run(const char *map, u32 at, u32 end)
{
	u32 run = 1;

	while (at + run < end && map[at + run] == map[at])
		run++;
	return run;
}
