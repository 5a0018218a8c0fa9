// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/findings.h"

#include "analyze/findings/describe.h"
#include "analyze/findings/keys.h"
#include "analyze/findings/merge.h"
#include "analyze/findings/subject.h"
#include "analyze/findings/thread_pairs.h"
#include "analyze/findings/timeline.h"

#include <math.h>

enum {
	MIN_SAMPLES = 4,
	/* Names are what unites lines, but finding them is slow. */
	ALWAYS_DESCRIBED = 24,
	MAX_DESCRIBED = 1000,
	MAX_COHORT_LINES = 8, /* described as examples of the rest */
};

typedef VEC(const struct judged_line *) judged_refs;

static void add_line(struct analysis *analysis, struct draft_finding *finding,
		     const struct judged_line *judged)
{
	struct sharing sharing;

	judge_sharing(&sharing, &analysis->profile, analysis->names, judged);
	describe_line(analysis, judged, &sharing, vec_extend(&finding->lines, 1));
}

/* How well a line shows what its cohort suffers from. */
static int clarity(const struct judged_line *judged)
{
	bool shared = false, written = false;

	vec_each (access, judged->line) {
		shared |= access->counts && access->sample->tid != judged->line->items->sample->tid;
		written |= access->counts && (access->sample->kind & ACCESS_WRITE);
	}
	return 4 * (judged->fights.count > 0) + 2 * written + shared;
}

static int by_clarity(const void *a, const void *b)
{
	const struct judged_line *x = *(const struct judged_line *const *)a,
				 *y = *(const struct judged_line *const *)b;
	int order = COMPARE(clarity(y), clarity(x));

	if (!order)
		order = COMPARE(y->stake, x->stake);
	return order ?: COMPARE(x, y);
}

/* One probe of a cold line sees few accesses, so a verdict needs most of the lines behind it. */
static enum verdict cohort_verdict(const struct draft_finding *finding)
{
	size_t votes[VERDICT_MIXED + 1] = { 0 };

	if (finding->stride)
		return VERDICT_FALSE_SHARING;
	vec_each (line, &finding->lines)
		votes[line->value.verdict]++;
	if (3 * votes[VERDICT_FALSE_SHARING] >= 2 * finding->lines.count)
		return VERDICT_FALSE_SHARING;
	return 3 * votes[VERDICT_TRUE_SHARING] < finding->lines.count ? VERDICT_MIXED
								      : VERDICT_TRUE_SHARING;
}

static void add_cohort(struct analysis *analysis, u32 number)
{
	const struct cohort *cohort = &analysis->contention.cohorts.items[number - 1];
	struct draft_finding finding = { .value.stake = cohort->stake,
					 .value.line_count = cohort->lines,
					 .stride = cohort->stride };
	AUTO_VEC judged_refs examples = { 0 };

	vec_each (judged, &analysis->contention.lines)
		if (judged->cohort == number && judged->evidence != EVIDENCE_NONE)
			vec_push(&examples, judged);
	vec_sort(&examples, by_clarity);
	for (size_t i = 0; i < MIN(examples.count, MAX_COHORT_LINES); i++)
		if (clarity(examples.items[i]) >= MIN(clarity(examples.items[0]), 3))
			add_line(analysis, &finding, examples.items[i]);
	finding.value.verdict = cohort_verdict(&finding);
	vec_each (line, &finding.lines)
		line->value.verdict = finding.value.verdict;
	if (finding.lines.count)
		vec_push(&vec_push(&analysis->findings, finding)->cohorts, number);
}

/* Lesser lines whose busiest instruction is the same. They join a finding without being described.
 */
struct remainder {
	struct {
		u64 ip, mapping;
	} key;
	const struct judged_line *leader;
	size_t finding; /* + 1, if the leader has one */
	double stake;
	u64 lines;
};

static void add_single_line(struct analysis *analysis, const struct judged_line *judged)
{
	struct draft_finding finding = { .value.stake = judged->stake, .value.line_count = 1 };

	add_line(analysis, &finding, judged);
	finding.value.verdict = finding.lines.items->value.verdict;
	vec_push(&analysis->findings, finding);
}

static int by_judged_stake(const void *a, const void *b)
{
	const struct judged_line *x = *(const struct judged_line *const *)a,
				 *y = *(const struct judged_line *const *)b;

	return COMPARE(y->stake, x->stake) ?: COMPARE(x, y);
}

/* By majority vote, which is right whenever one instruction has half of the weight. */
static const struct access *busiest_access(const struct line *line)
{
	const struct access *leader = line->items;
	double lead = 0;

	vec_each (access, line) {
		lead += access->sample->ip == leader->sample->ip ? access->weight : -access->weight;
		if (lead < 0)
			leader = access;
		lead = fabs(lead);
	}
	return leader;
}

static void add_single_lines(struct analysis *analysis, double min_share)
{
	AUTO_HASHMAP HASHMAP(struct remainder) remainders = { 0 };
	AUTO_VEC judged_refs lines = { 0 };

	vec_each (judged, &analysis->contention.lines)
		if (judged->evidence != EVIDENCE_NONE && !judged->cohort && judged->stake > 0 &&
		    judged->line->samples >= MIN_SAMPLES)
			vec_push(&lines, judged);
	vec_sort(&lines, by_judged_stake);
	vec_each (judged, &lines) {
		const struct access *busiest = busiest_access((*judged)->line);
		struct remainder *remainder =
			hashmap_get(&remainders, { busiest->sample->ip, busiest->code_mapping });
		size_t rank = judged - lines.items;

		if (rank < ALWAYS_DESCRIBED ||
		    (rank < MAX_DESCRIBED &&
		     report_share(analysis->report, (*judged)->stake) >= min_share)) {
			add_single_line(analysis, *judged);
			if (!remainder->finding)
				remainder->finding = analysis->findings.count;
			continue;
		}
		if (!remainder->leader)
			remainder->leader = *judged;
		remainder->stake += (*judged)->stake;
		remainder->lines++;
	}
	vec_each (remainder, &remainders) {
		if (!remainder->finding && report_share(analysis->report, remainder->stake) >=
						   MAX(min_share, DEFAULT_MIN_SHARE)) {
			add_single_line(analysis, remainder->leader);
			vec_last(&analysis->findings)->value.stake = 0;
			vec_last(&analysis->findings)->value.line_count = 0;
			remainder->finding = analysis->findings.count;
		}
		if (remainder->finding) {
			analysis->findings.items[remainder->finding - 1].value.stake +=
				remainder->stake;
			analysis->findings.items[remainder->finding - 1].value.line_count +=
				remainder->lines;
		}
	}
}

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

static int by_line_stake(const void *a, const void *b)
{
	const struct report_line *x = &((const struct draft_line *)a)->value;
	const struct report_line *y = &((const struct draft_line *)b)->value;

	if (x->rank != y->rank)
		return COMPARE(y->rank, x->rank);
	return COMPARE(y->stake, x->stake) ?: COMPARE(x->address, y->address);
}

static int by_finding_stake(const void *a, const void *b)
{
	const struct draft_finding *x = a, *y = b;

	if (x->value.rank != y->value.rank)
		return COMPARE(y->value.rank, x->value.rank);
	if (x->value.stake != y->value.stake)
		return COMPARE(y->value.stake, x->value.stake);
	return by_line_stake(x->lines.items, y->lines.items);
}

static void add_evidence(const struct profile *profile, const struct judged_line *judged,
			 struct draft_finding *finding)
{
	add_thread_pairs(profile, judged, &finding->value);
	add_to_timeline(profile, judged, finding);
}

static void complete(struct analysis *analysis, struct draft_finding *finding)
{
	const struct profile *profile = &analysis->profile;

	vec_each (line, &finding->lines) {
		line->value.rank = (double)rank_of(&line->value.counts, analysis->options->ranking);
		finding->value.rank += line->value.rank;
	}
	vec_sort(&finding->lines, by_line_stake);
	vec_each (line, &finding->lines)
		if (!line->judged->cohort)
			add_evidence(profile, line->judged, finding);
	if (finding->cohorts.count) {
		vec_each (judged, &analysis->contention.lines)
			if (u32_vec_has(&finding->cohorts, judged->cohort))
				add_evidence(profile, judged, finding);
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

static bool matches_filters(const struct analysis *analysis, const struct draft_finding *finding)
{
	const string_vec *objects = &analysis->options->objects;

	if (!involves_wanted_thread(analysis, finding))
		return false;
	vec_each (text, objects)
		if (mentions(finding, *text))
			return true;
	return !objects->count;
}

void gather_findings(struct analysis *analysis)
{
	const struct report_options *options = analysis->options;
	double min_share = options->min_share * (options->keeps_small_findings ? SMALL_FINDING : 1);
	size_t kept = 0;

	for (u32 number = 1; number <= analysis->contention.cohorts.count; number++)
		add_cohort(analysis, number);
	add_single_lines(analysis, min_share);
	merge_findings_by_cause(analysis);
	assign_keys(analysis);
	vec_each (finding, &analysis->findings) {
		double share = report_share(analysis->report, finding->value.stake);

		if (share >= min_share) {
			finding->value.is_small = share < options->min_share;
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
	vec_sort(&analysis->findings, by_finding_stake);
}
