// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/other_lines.h"

#include "analyze/findings/describe.h"
#include "analyze/findings/findings.h"

static bool has_transfer(const struct profile *profile, const struct line *line)
{
	vec_each (access, line)
		if (class_is_transfer(access->class) &&
		    is_selected_time(profile, access->sample->time))
			return true;
	return false;
}

static void add_line(struct analysis *analysis, const struct line *line, struct draft_finding *all)
{
	/* Without a verdict, no part of what was sampled is set apart as contention. */
	const struct judged_line sampled = { .line = line, .cost = line->heat };
	const struct sharing unjudged = {};
	struct draft_finding alone = { .value.subject = "" };

	describe_line(analysis, &sampled, EVIDENCE_HARDWARE, &unjudged,
		      vec_extend(&alone.lines, 1));
	alone.lines.items->judged = nullptr;
	if (matches_filters(analysis, &alone)) {
		vec_push(&all->lines, alone.lines.items[0]);
		alone.lines.count = 0;
	}
	draft_free(&alone);
}

void list_other_lines(struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	const line_map *sampled = profile->by_latency ? &profile->lines : &profile->hardware_lines;
	AUTO_HASHMAP HASHMAP(struct { const struct line *key; }) listed = {};
	struct draft_finding all = {};

	vec_each (finding, &analysis->findings)
		vec_each (line, &finding->lines)
			hashmap_get(&listed, line->judged->line);
	vec_each (line, sampled) {
		/* If the timer sampled it too, that line leads to the samples of both. */
		const struct line *whole = profile_line(profile, line->place);

		if (!hashmap_find(&listed, whole) && has_transfer(profile, line))
			add_line(analysis, whole ? whole : line, &all);
	}
	rank_lines(&all, analysis->options->ranking);

	struct finding finished = draft_finish(&all);

	vec_append(&analysis->report->other_lines, finished.lines.items, finished.lines.count);
	finished.lines.count = 0;
	finding_free(&finished);
}
