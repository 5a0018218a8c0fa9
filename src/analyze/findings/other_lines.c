// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/other_lines.h"

#include "analyze/findings/describe.h"
#include "analyze/findings/findings.h"

/* A sample outside the chosen time has no weight. */
static bool has_transfer(const struct line *line)
{
	vec_each (access, line)
		if (class_is_transfer(access->class) && access->weight > 0)
			return true;
	return false;
}

static void add_line(struct analysis *analysis, const struct judged_line *judged,
		     struct draft_finding *all)
{
	struct draft_finding alone = { .value.subject = "" };
	struct judged_line sampled = *judged;
	const struct sharing unjudged = { 0 };

	/* Without a verdict, no part of the latency is set apart as contention. */
	sampled.cost = judged->line->heat;
	describe_line(analysis, &sampled, EVIDENCE_HARDWARE, &unjudged,
		      vec_extend(&alone.lines, 1));
	alone.lines.items->judged = judged;
	if (matches_filters(analysis, &alone)) {
		vec_push(&all->lines, alone.lines.items[0]);
		alone.lines.count = 0;
	}
	draft_free(&alone);
}

void list_other_lines(struct analysis *analysis)
{
	const struct judged_line *first = analysis->contention.lines.items;
	AUTO_FREE bool *listed = allocate(analysis->contention.lines.count + 1, sizeof(bool));
	struct draft_finding all = { 0 };

	vec_each (finding, &analysis->findings)
		vec_each (line, &finding->lines)
			listed[line->judged - first] = true;
	vec_each (judged, &analysis->contention.lines)
		if (!listed[judged - first] && has_transfer(judged->line))
			add_line(analysis, judged, &all);
	rank_lines(&all, analysis->options->ranking);

	struct finding finished = draft_finish(&all);

	vec_append(&analysis->report->other_lines, finished.lines.items, finished.lines.count);
	finished.lines.count = 0;
	finding_free(&finished);
}
