// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/findings.h"

#include "analyze/findings/describe.h"
#include "analyze/findings/keys.h"
#include "analyze/findings/merge.h"
#include "analyze/findings/subject.h"
#include "analyze/findings/thread_pairs.h"
#include "analyze/fix/conflicts.h"

#include <math.h>

enum {
	MIN_SAMPLES = 4,
	/* Names are what unites lines, but finding them is slow. */
	ALWAYS_DESCRIBED = 24,
	MAX_DESCRIBED = 1000,
	MAX_COHORT_LINES = 8, /* described as examples of the rest */
};

typedef VEC(const struct judged_line *) judged_refs;

void finding_free(struct finding *finding)
{
	vec_each (line, &finding->lines)
		report_line_free(line);
	vec_each (group, &finding->allocations)
		vec_free(&group->objects);
	vec_free(&finding->aliases);
	vec_free(&finding->lines);
	vec_free(&finding->allocations);
	vec_free(&finding->remedies);
	vec_free(&finding->cohorts);
	hashmap_free(&finding->pairs);
}

static void add_line(struct report *report, struct finding *finding,
		     const struct judged_line *judged)
{
	struct sharing sharing;

	judge_sharing(&sharing, &report->profile, report->names, judged);
	describe_line(report, judged, &sharing, vec_extend(&finding->lines, 1));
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

	return COMPARE(clarity(y), clarity(x)) ?: COMPARE(y->stake, x->stake) ?: COMPARE(x, y);
}

/* One probe of a cold line sees few accesses, so a verdict needs most of the lines behind it. */
static enum verdict cohort_verdict(const struct finding *finding)
{
	size_t votes[VERDICT_MIXED + 1] = { 0 };

	if (finding->stride)
		return VERDICT_FALSE_SHARING;
	vec_each (line, &finding->lines)
		votes[line->verdict]++;
	if (3 * votes[VERDICT_FALSE_SHARING] >= 2 * finding->lines.count)
		return VERDICT_FALSE_SHARING;
	return 3 * votes[VERDICT_TRUE_SHARING] < finding->lines.count ? VERDICT_MIXED
								      : VERDICT_TRUE_SHARING;
}

static void add_cohort(struct report *report, u32 number)
{
	const struct cohort *cohort = &report->contention.cohorts.items[number - 1];
	struct finding finding = { .stake = cohort->stake,
				   .line_count = cohort->lines,
				   .stride = cohort->stride };
	AUTO_VEC judged_refs examples = { 0 };

	vec_each (judged, &report->contention.lines)
		if (judged->cohort == number && judged->evidence != EVIDENCE_NONE)
			vec_push(&examples, judged);
	vec_sort(&examples, by_clarity);
	for (size_t i = 0; i < MIN(examples.count, MAX_COHORT_LINES); i++)
		if (clarity(examples.items[i]) >= MIN(clarity(examples.items[0]), 3))
			add_line(report, &finding, examples.items[i]);
	finding.verdict = cohort_verdict(&finding);
	vec_each (line, &finding.lines)
		line->verdict = finding.verdict;
	if (finding.lines.count)
		vec_push(&vec_push(&report->findings, finding)->cohorts, number);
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

static void add_single_line(struct report *report, const struct judged_line *judged)
{
	struct finding finding = { .stake = judged->stake, .line_count = 1 };

	add_line(report, &finding, judged);
	finding.verdict = finding.lines.items->verdict;
	vec_push(&report->findings, finding);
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
		leader = lead < 0 ? access : leader;
		lead = fabs(lead);
	}
	return leader;
}

static void add_single_lines(struct report *report, double min_share)
{
	AUTO_HASHMAP HASHMAP(struct remainder) remainders = { 0 };
	AUTO_VEC judged_refs lines = { 0 };

	vec_each (judged, &report->contention.lines)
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
		    (rank < MAX_DESCRIBED && report_share(report, (*judged)->stake) >= min_share)) {
			add_single_line(report, *judged);
			remainder->finding = remainder->finding ?: report->findings.count;
			continue;
		}
		remainder->leader = remainder->leader ?: *judged;
		remainder->stake += (*judged)->stake;
		remainder->lines++;
	}
	vec_each (remainder, &remainders) {
		if (!remainder->finding &&
		    report_share(report, remainder->stake) >= MAX(min_share, DEFAULT_MIN_SHARE)) {
			add_single_line(report, remainder->leader);
			vec_last(&report->findings)->stake =
				vec_last(&report->findings)->line_count = 0;
			remainder->finding = report->findings.count;
		}
		if (remainder->finding) {
			report->findings.items[remainder->finding - 1].stake += remainder->stake;
			report->findings.items[remainder->finding - 1].line_count +=
				remainder->lines;
		}
	}
}

static double rank_of(const struct report_line *line, enum ranking ranking)
{
	u64 local = line->counts.samples[LOAD_LOCAL_HITM],
	    remote = line->counts.samples[LOAD_REMOTE_HITM];

	return (double)(const u64[]){ 0, local + remote, local, remote,
				      counts_peer(&line->counts) }[ranking];
}

static int by_line_stake(const void *a, const void *b)
{
	const struct report_line *x = a, *y = b;

	return COMPARE(y->rank, x->rank) ?: COMPARE(y->stake, x->stake) ?: COMPARE(x->address, y->address);
}

static int by_finding_stake(const void *a, const void *b)
{
	const struct finding *x = a, *y = b;

	return COMPARE(y->rank, x->rank) ?: COMPARE(y->stake, x->stake) ?: by_line_stake(x->lines.items, y->lines.items);
}

static void complete(struct report *report, struct finding *finding)
{
	vec_each (line, &finding->lines)
		finding->rank += line->rank = rank_of(line, report->options->ranking);
	vec_sort(&finding->lines, by_line_stake);
	vec_each (line, &finding->lines)
		if (!line->judged->cohort)
			add_thread_pairs(&report->profile, line->judged, finding);
	for (size_t i = 0; finding->cohorts.count && i < report->contention.lines.count; i++)
		if (u32_vec_has(&finding->cohorts, report->contention.lines.items[i].cohort))
			add_thread_pairs(&report->profile, &report->contention.lines.items[i],
					 finding);
	rank_thread_pairs(finding);
	describe_subject(report, finding);
	advise(report, finding);
}

static bool thread_matches(const struct report *report, const struct report_options *options,
			   u32 tid)
{
	const struct report_thread *thread = hashmap_find(&report->threads, tid);
	bool named = u32_vec_has(&options->tids, tid) ||
		     !(options->tids.count + options->thread_names.count);

	vec_each (name, &options->thread_names)
		named |= thread && equal(thread->name, *name);
	return named &&
	       (!options->pids.count || (thread && u32_vec_has(&options->pids, thread->pid)));
}

static bool matches_filters(const struct report *report, const struct finding *finding,
			    const struct report_options *options)
{
	bool by_thread = !(options->tids.count + options->thread_names.count + options->pids.count),
	     by_object = !options->objects.count;

	vec_each (text, &options->objects)
		by_object |= strstr(finding->subject, *text) != NULL;
	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			vec_each (text, &options->objects)
				by_object |= strstr(access->name, *text) ||
					     strstr(access->generic_name, *text);
			vec_each (tid, &access->tids)
				by_thread |= thread_matches(report, options, *tid);
		}
	}
	return by_thread && by_object;
}

void gather_findings(struct report *report, const struct report_options *options)
{
	double min_share = options->min_share * (options->keeps_small_findings ? SMALL_FINDING : 1);
	size_t kept = 0;

	for (u32 number = 1; number <= report->contention.cohorts.count; number++)
		add_cohort(report, number);
	add_single_lines(report, min_share);
	merge_findings_by_cause(report);
	assign_keys(report);
	vec_each (finding, &report->findings) {
		bool matters = report_share(report, finding->stake) >= min_share;

		if (matters)
			complete(report, finding);
		if (matters && matches_filters(report, finding, options)) {
			report->findings.items[kept++] = *finding;
			continue;
		}
		report->summary.filtered_out += matters;
		finding_free(finding);
	}
	report->findings.count = kept;
	vec_sort(&report->findings, by_finding_stake);
}
