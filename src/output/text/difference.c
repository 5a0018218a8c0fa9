// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/difference.h"

#include "output/words/phrases.h"
#include "output/words/remarks.h"
#include "util/clock.h"

static const enum style styles[OUTCOME_COUNT] = {
	[OUTCOME_NEW] = STYLE_BAD,
	[OUTCOME_CHANGED] = STYLE_WARNING,
	[OUTCOME_UNKNOWN] = STYLE_WARNING,
	[OUTCOME_FIXED] = STYLE_GOOD,
};

static const char *const reasons[UNCERTAINTY_COUNT] = {
	[UNCERTAINTY_INCONCLUSIVE] = "the recording that lacks it may have missed it.",
	[UNCERTAINTY_NEAR_LIMIT] = "it is too small to be sure to show in the other recording.",
	[UNCERTAINTY_NO_SYMBOLS] =
		"without symbols it cannot be recognised in another build. Build with -g.",
};

static void share_cell(struct grid *grid, const struct set_finding *entry)
{
	AUTO_FREE char *share = entry ? share_phrase(entry->share) : format("-");

	grid_cell(grid, "%s", share);
}

static void print_side(const struct terminal *terminal, const char *label,
		       const struct report *report)
{
	const int indent = 5;
	AUTO_FREE char *conclusion = conclusion_text(report);

	terminal_labelled(terminal, 0, label, "%s", report->summary.command);
	if (report->summary.conclusive)
		return;
	terminal_paragraph(terminal, indent, STYLE_WARNING, "%s", conclusion);
	vec_each (note, &report->summary.notes) {
		AUTO_FREE char *text = remark_text(note);

		terminal_paragraph(terminal, indent, STYLE_PLAIN, "%s", text);
	}
}

static void print_changes(const struct terminal *terminal, const struct difference *difference)
{
	struct grid *grid = GRID(terminal, "", "verdict", ">old", ">new", "~finding");

	vec_each (change, &difference->changes) {
		const struct finding *finding = change->finding;
		AUTO_FREE char *title = finding_title(finding);

		grid_cell(grid, "%s", outcome_keyword(change->outcome));
		grid_style_last_cell(grid, styles[change->outcome]);
		if (change->old && change->old->finding->verdict != finding->verdict)
			grid_cell(grid, "%s to %s", verdict_phrase(change->old->finding->verdict),
				  verdict_phrase(finding->verdict));
		else
			grid_cell(grid, "%s", verdict_phrase(finding->verdict));
		share_cell(grid, change->old);
		share_cell(grid, change->new);
		grid_cell(grid, "%s", title);
	}
	grid_print(grid, 2);
	vec_each (change, &difference->changes)
		if (change->uncertainty)
			terminal_paragraph(terminal, 0, STYLE_DIM, "%s is unknown: %s",
					   change->finding->key, reasons[change->uncertainty]);
}

void print_difference(const struct terminal *terminal, const struct difference *difference)
{
	const struct summary *before = &difference->old->summary,
			     *after = &difference->new->summary;

	print_side(terminal, "Old:", difference->old);
	print_side(terminal, "New:", difference->new);
	terminal_labelled(terminal, 0, "Run time:", "%.2f s to %.2f s (%+.0f%%; one run each)",
			  seconds(before->duration), seconds(after->duration),
			  100 * difference->duration_change);
	if (!difference->same_unit)
		terminal_paragraph(
			terminal, 0, STYLE_WARNING,
			"The old shares are of %s and the new ones of %s, so they are not compared. "
			"To compare them, record both with the same --backend.",
			report_unit(difference->old), report_unit(difference->new));
	fputc('\n', terminal->out);
	if (difference->changes.count)
		print_changes(terminal, difference);
	else
		fputs("Neither recording has findings.\n", terminal->out);
}
