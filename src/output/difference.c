// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/clock.h"
#include "output/phrases.h"
#include "output/survey.h"

enum outcome {
	OUTCOME_NEW,
	OUTCOME_CHANGED,
	OUTCOME_UNCHANGED,
	OUTCOME_UNKNOWN,
	OUTCOME_FIXED,
	OUTCOME_COUNT
};

static const char *const keywords[OUTCOME_COUNT] = { "new", "changed", "unchanged", "unknown",
						     "fixed" };

/* Shares vary by about this much between runs of one program. */
#define USUAL_VARIATION 1.3

struct pairing {
	const struct cause *old, *new;
	enum outcome outcome;
};

typedef VEC(struct pairing) pairings;

static enum outcome outcome_of(const struct cause *old, const struct cause *new)
{
	return old->finding->verdict != new->finding->verdict ||
			       MAX(old->share, new->share) >
				       USUAL_VARIATION *MIN(old->share, new->share)
		       ? OUTCOME_CHANGED
		       : OUTCOME_UNCHANGED;
}

/* A run that proves nothing does not show that a finding is gone, or that it was not there. */
static pairings pair_up(const struct survey *old, const struct survey *new)
{
	pairings all = { 0 };

	vec_each (cause, &new->causes) {
		const struct cause *before = survey_find(old, cause->finding);

		vec_push(&all, { before, cause,
				 before				      ? outcome_of(before, cause)
				 : old->status == STATUS_INCONCLUSIVE ? OUTCOME_UNKNOWN
								      : OUTCOME_NEW });
	}
	vec_each (cause, &old->causes)
		if (!survey_find(new, cause->finding))
			vec_push(&all, { cause, NULL,
					 new->status == STATUS_INCONCLUSIVE ? OUTCOME_UNKNOWN
									    : OUTCOME_FIXED });
	return all;
}

static void share_cell(struct grid *grid, const struct cause *cause)
{
	AUTO_FREE char *share = cause ? share_phrase(cause->share) : format("-");

	grid_cell(grid, "%s", share);
}

void print_difference(const struct terminal *terminal, const struct survey *old,
		      const struct survey *new)
{
	static const enum style styles[OUTCOME_COUNT] = { STYLE_BAD, STYLE_WARNING, STYLE_PLAIN,
							  STYLE_WARNING, STYLE_GOOD };
	const struct summary *before = &old->reports.items[0]->summary,
			     *after = &new->reports.items[0]->summary;
	AUTO_VEC pairings all = pair_up(old, new);

	terminal_labelled(terminal, 0, "Old:", "%s", before->command);
	if (old->status == STATUS_INCONCLUSIVE)
		terminal_paragraph(terminal, 5, STYLE_WARNING, "%s", before->conclusion);
	terminal_labelled(terminal, 0, "New:", "%s", after->command);
	if (new->status == STATUS_INCONCLUSIVE)
		terminal_paragraph(terminal, 5, STYLE_WARNING, "%s", after->conclusion);
	terminal_labelled(terminal, 0, "Run time:", "%.2f s to %.2f s (%+.0f%%; one run each)",
			  seconds(before->duration), seconds(after->duration),
			  100 * (seconds(after->duration) / seconds(MAX(before->duration, 1)) - 1));
	fputs(all.count ? "\n" : "\nNeither recording has findings.\n", terminal->out);
	if (!all.count)
		return;
	struct grid *grid = GRID(terminal, "", "verdict", ">old", ">new", "~finding");

	vec_each (pair, &all) {
		const struct finding *finding = (pair->new ?: pair->old)->finding;
		bool turned = pair->old && pair->old->finding->verdict != finding->verdict;

		grid_cell(grid, "%s", keywords[pair->outcome]);
		grid_style_last_cell(grid, styles[pair->outcome]);
		grid_cell(grid, "%s%s%s", turned ? verdict_phrase(pair->old->finding->verdict) : "",
			  turned ? " to " : "", verdict_phrase(finding->verdict));
		share_cell(grid, pair->old);
		share_cell(grid, pair->new);
		grid_cell(grid, "%s", finding->name);
	}
	grid_print(grid, 2);
}

static json_t *side_json(const struct cause *cause)
{
	return cause ? json_pack("{ss sf}", "verdict", verdict_keyword(cause->finding->verdict),
				 "share", cause->share)
		     : json_null();
}

json_t *difference_json(const struct survey *old, const struct survey *new)
{
	AUTO_VEC pairings all = pair_up(old, new);
	json_t *findings = json_array();

	vec_each (pair, &all)
		json_array_append_new(findings,
				      json_pack("{ss ss so so}", "name",
						(pair->new ?: pair->old)->finding->name, "change",
						keywords[pair->outcome], "old",
						side_json(pair->old), "new", side_json(pair->new)));
	return json_pack("{si so so so}", "schema", JSON_SCHEMA, "old",
			 summary_json(&old->reports.items[0]->summary), "new",
			 summary_json(&new->reports.items[0]->summary), "findings", findings);
}
