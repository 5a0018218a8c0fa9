// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/phrases.h"
#include "output/report_set.h"
#include "util/clock.h"

static const struct {
	const char *keyword;
	enum style style;
} outcomes[OUTCOME_COUNT] = {
	[OUTCOME_NEW] = { "new", STYLE_BAD },
	[OUTCOME_CHANGED] = { "changed", STYLE_WARNING },
	[OUTCOME_UNCHANGED] = { "unchanged", STYLE_PLAIN },
	[OUTCOME_REMAINS] = { "remains", STYLE_PLAIN },
	[OUTCOME_UNKNOWN] = { "unknown", STYLE_WARNING },
	[OUTCOME_FIXED] = { "fixed", STYLE_GOOD },
};

static const struct {
	const char *keyword, *text;
} uncertainties[UNCERTAINTY_COUNT] = {
	[UNCERTAINTY_NONE] = { "", "" },
	[UNCERTAINTY_INCONCLUSIVE] = { "inconclusive",
				       "the recording that lacks it may have missed it." },
	[UNCERTAINTY_NEAR_LIMIT] = { "near-limit",
				     "it is too small to be sure to show in the other recording." },
	[UNCERTAINTY_NO_SYMBOLS] = { "no-symbols",
				     "without symbols it cannot be recognised in another build. Build with -g." },
};

static const struct finding *latest_finding(const struct change *change)
{
	return (change->new ?: change->old)->finding;
}

static void share_cell(struct grid *grid, const struct set_finding *entry)
{
	AUTO_FREE char *share = entry ? share_phrase(entry->share) : format("-");

	grid_cell(grid, "%s", share);
}

static void print_side(const struct terminal *terminal, const char *label,
		       const struct summary *summary)
{
	const int indent = 5;

	terminal_labelled(terminal, 0, label, "%s", summary->command);
	if (summary->conclusive)
		return;
	terminal_paragraph(terminal, indent, STYLE_WARNING, "%s", summary->conclusion);
	vec_each (note, &summary->notes)
		terminal_paragraph(terminal, indent, STYLE_PLAIN, "%s", *note);
}

static void print_changes(const struct terminal *terminal, const struct difference *difference)
{
	struct grid *grid = GRID(terminal, "", "verdict", ">old", ">new", "~finding");

	vec_each (change, &difference->changes) {
		const struct finding *finding = latest_finding(change);
		AUTO_FREE char *title = finding_title(finding);

		grid_cell(grid, "%s", outcomes[change->outcome].keyword);
		grid_style_last_cell(grid, outcomes[change->outcome].style);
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
					   latest_finding(change)->key,
					   uncertainties[change->uncertainty].text);
}

void print_difference(const struct terminal *terminal, const struct difference *difference)
{
	const struct summary *before = &difference->old->summary,
			     *after = &difference->new->summary;

	print_side(terminal, "Old:", before);
	print_side(terminal, "New:", after);
	terminal_labelled(terminal, 0, "Run time:", "%.2f s to %.2f s (%+.0f%%; one run each)",
			  seconds(before->duration), seconds(after->duration),
			  100 * (seconds(after->duration) / seconds(MAX(before->duration, 1)) - 1));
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

static json_t *side_json(const struct set_finding *entry)
{
	return entry ? json_pack("{ss sf}", "verdict", verdict_keyword(entry->finding->verdict),
				 "share", entry->share)
		     : json_null();
}

static json_t *change_json(const struct change *change)
{
	json_t *object = json_object();

	SET(object, "key", json_string(latest_finding(change)->key));
	SET(object, "name", json_string(latest_finding(change)->name));
	SET(object, "change", json_string(outcomes[change->outcome].keyword));
	SET(object, "reason", json_text(uncertainties[change->uncertainty].keyword));
	SET(object, "old", side_json(change->old));
	SET(object, "new", side_json(change->new));
	return object;
}

json_t *difference_json(const struct difference *difference)
{
	json_t *object = json_object(), *findings = json_array();

	vec_each (change, &difference->changes)
		json_array_append_new(findings, change_json(change));
	SET_NUMBER(object, "schema", JSON_SCHEMA);
	SET(object, "old", summary_json(&difference->old->summary));
	SET(object, "new", summary_json(&difference->new->summary));
	SET(object, "shares_comparable", json_boolean(difference->same_unit));
	SET(object, "findings", findings);
	return object;
}
