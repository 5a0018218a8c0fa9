// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/findings.h"

#include "analyze/findings/drafts.h"
#include "analyze/findings/keys.h"
#include "analyze/findings/merge.h"
#include "analyze/findings/subject.h"
#include "analyze/findings/thread_pairs.h"
#include "analyze/findings/timeline.h"

static u64 rank_of(const struct memory_counts *counts, enum ranking ranking)
{
	switch (ranking) {
	case RANK_BY_HITM:
		return counts->samples[LOAD_LOCAL_HITM] + counts->samples[LOAD_REMOTE_HITM];
	case RANK_BY_LOCAL_HITM:
		return counts->samples[LOAD_LOCAL_HITM];
	case RANK_BY_REMOTE_HITM:
		return counts->samples[LOAD_REMOTE_HITM];
	case RANK_BY_PEER:
		return counts_peer(counts);
	default:
		return 0;
	}
}

static int by_line_cost(const void *a, const void *b)
{
	const struct report_line *x = &((const struct draft_line *)a)->value;
	const struct report_line *y = &((const struct draft_line *)b)->value;

	if (x->rank != y->rank)
		return COMPARE(y->rank, x->rank);
	return COMPARE(y->cost, x->cost) ?: COMPARE(x->address, y->address);
}

static int by_finding_cost(const void *a, const void *b)
{
	const struct draft_finding *x = a, *y = b;

	if (x->value.rank != y->value.rank)
		return COMPARE(y->value.rank, x->value.rank);
	if (x->value.cost.best != y->value.cost.best)
		return COMPARE(y->value.cost.best, x->value.cost.best);
	return by_line_cost(x->lines.items, y->lines.items);
}

void rank_lines(struct draft_finding *finding, enum ranking ranking)
{
	vec_each (line, &finding->lines) {
		line->value.rank = (double)rank_of(&line->value.counts, ranking);
		finding->value.rank += line->value.rank;
	}
	vec_sort(&finding->lines, by_line_cost);
}

static void complete(struct analysis *analysis, struct draft_finding *finding)
{
	const struct profile *profile = &analysis->profile;

	rank_lines(finding, analysis->options->ranking);
	vec_each (index, &finding->groups) {
		const struct line_group *group = &analysis->contention.groups.items[*index];

		vec_each (judged, &group->lines)
			add_thread_pairs(profile, *judged, &finding->value);
		add_to_timeline(profile, group, finding);
	}
	rank_thread_pairs(&finding->value);
	finish_timeline(profile, finding);
	describe_subject(analysis, finding);
}

static bool involves_wanted_thread(const struct analysis *analysis,
				   const struct draft_finding *finding)
{
	const struct thread_filter *filter = &analysis->options->threads;

	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			vec_each (tid, &access->value.tids)
				if (thread_filter_passes(filter, &analysis->report->threads, *tid))
					return true;
	return thread_filter_is_empty(filter);
}

static bool mentions(const struct draft_finding *finding, const char *text)
{
	vec_each (line, &finding->lines)
		vec_each (access, &line->accesses)
			if (strstr(access->value.name, text) ||
			    strstr(access->value.generic_name, text))
				return true;
	return strstr(finding->value.subject, text);
}

bool matches_filters(const struct analysis *analysis, const struct draft_finding *finding)
{
	const string_vec *objects = &analysis->options->objects;

	if (!involves_wanted_thread(analysis, finding))
		return false;
	vec_each (text, objects)
		if (mentions(finding, *text))
			return true;
	return !objects->count;
}

static void note_unknown_cost(struct analysis *analysis, const struct draft_finding *finding)
{
	vec_push(&analysis->contention.unknowns,
		 { UNKNOWN_COST, finding->lines.items->judged->line->items,
		   finding->value.cost.high, finding->value.cost.high });
}

/* A contended line whose cost is too uncertain to pass over is shown with its wide range. */
static bool is_worth_showing(const struct analysis *analysis, struct range cost)
{
	const struct report_options *options = analysis->options;
	struct range share = range_scaled(cost, report_share(analysis->report, 1));

	if (share.low >= options->min_share || share.best >= 2 * options->min_share)
		return true;
	return share.best >= options->min_share && share.high > tolerated_share(options);
}

void gather_findings(struct analysis *analysis)
{
	const struct report_options *options = analysis->options;
	const struct report *report = analysis->report;
	size_t kept = 0;

	draft_findings(analysis);
	merge_findings_by_cause(analysis);
	assign_keys(analysis);
	vec_each (finding, &analysis->findings) {
		struct finding *value = &finding->value;
		bool comparable =
			options->keeps_small_findings && report_share(report, value->cost.best) >=
								 SMALL_FINDING * options->min_share;

		value->is_small = !is_worth_showing(analysis, value->cost);
		if (value->is_small)
			note_unknown_cost(analysis, finding);
		if (value->cost.best > 0 && (!value->is_small || comparable)) {
			complete(analysis, finding);
			if (matches_filters(analysis, finding)) {
				analysis->findings.items[kept++] = *finding;
				continue;
			}
			analysis->report->summary.filtered_out++;
		}
		draft_free(finding);
	}
	analysis->findings.count = kept;
	vec_sort(&analysis->findings, by_finding_cost);
}
