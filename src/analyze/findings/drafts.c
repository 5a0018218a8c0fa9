// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/drafts.h"

#include "analyze/findings/describe.h"

enum {
	/* Names are what unites lines, but finding them is slow. */
	ALWAYS_DESCRIBED = 24,
	MAX_DESCRIBED = 1000,
	MAX_EXAMPLES = 8, /* of a group's lines, described to stand for the rest */
};

/* Lesser lines whose busiest instruction is the same. They join a finding without being described.
 */
struct lesser_lines {
	struct {
		u64 ip, mapping;
	} key;
	size_t finding; /* + 1, once one of them has been described */
	double cost;
	u32_vec groups;
};

/* How well a line shows what its group suffers from. */
static int quality_as_example(const struct judged_line *judged)
{
	bool written = false;

	if (count_ping_pongs(judged))
		return 3;
	if (judged->looks_shared)
		return 2;
	vec_each (access, judged->line)
		written |= access->contended && (access->sample->kind & ACCESS_WRITE);
	return written;
}

static int by_quality(const void *a, const void *b)
{
	const struct judged_line *x = *(struct judged_line *const *)a;
	const struct judged_line *y = *(struct judged_line *const *)b;
	int order = COMPARE(quality_as_example(y), quality_as_example(x));

	if (!order)
		order = COMPARE(y->cost, x->cost);
	return order ?: COMPARE(x, y);
}

static struct explanation explain(const struct line_group *group, const struct split *split)
{
	return (struct explanation){
		.evidence = group->evidence,
		.heat = group->heat,
		.part = group->part,
		.displaced = group->displaced,
		.probes = group->sums.trials,
		.ping_pongs = group->sums.ping_pongs,
		.calm_probes = group->sums.calm,

		.transfers = split->together,
		.transfers_apart = fmin(split->all_apart, split->shared_apart),
	};
}

struct example {
	const struct judged_line *judged;
	struct sharing sharing;
	enum verdict verdict;
};

typedef VEC(struct example) example_vec;

static void choose_examples(struct analysis *analysis, const struct line_group *group,
			    example_vec *examples)
{
	AUTO_VEC line_refs lines = {};

	vec_append(&lines, group->lines.items, group->lines.count);
	vec_sort(&lines, by_quality);
	for (size_t i = 0; i < MIN(lines.count, MAX_EXAMPLES); i++) {
		if (quality_as_example(lines.items[i]) < quality_as_example(lines.items[0]))
			break;

		struct example *example = vec_push(examples, { .judged = lines.items[i] });

		judge_sharing(&example->sharing, &analysis->profile, analysis->names,
			      example->judged);
		example->verdict = verdict_of(false_part(&example->sharing.split).best, 1);
	}
}

/* Among assorted lines, one that differs from most has another cause, and cannot stand for them. */
static bool is_outvoted(const example_vec *examples, const struct example *example)
{
	size_t others[VERDICT_MIXED + 1] = {};

	vec_each (other, examples)
		if (other->verdict != example->verdict &&
		    ++others[other->verdict] > examples->count / 2)
			return true;
	return false;
}

static struct split describe_examples(struct analysis *analysis, const struct line_group *group,
				      struct draft_finding *finding)
{
	AUTO_VEC example_vec examples = {};
	struct split split = {};

	choose_examples(analysis, group, &examples);
	vec_each (example, &examples) {
		if (group->is_assorted && is_outvoted(&examples, example))
			continue;
		describe_line(analysis, example->judged, group->evidence, &example->sharing,
			      vec_extend(&finding->lines, 1));
		if (group->lines.count == 1)
			return example->sharing.split;
		split_add(&split, &example->sharing.split);
	}
	return split;
}

static void add_finding(struct analysis *analysis, u32 index)
{
	const struct line_group *group = &analysis->contention.groups.items[index];
	struct draft_finding finding = {};
	struct split split = describe_examples(analysis, group, &finding);
	struct range part = false_part(&split);

	/* A stride shows different bytes in use, but only a probe sees all that the threads touch.
	 */
	if (group->stride && !group->sums.ping_pongs)
		part = (struct range){ 1, 1, 1 };
	if (part.best > 0)
		finding.stride = group->stride;
	finding.value.cost = group->cost;
	finding.value.false_cost = range_joint_product(group->cost, part);
	finding.value.verdict = verdict_of(part.best, 1);
	finding.value.line_count = group->line_count;
	finding.value.explanation = explain(group, &split);
	vec_each (line, &finding.lines)
		line->value.verdict = finding.value.verdict;
	vec_push(&finding.groups, index);
	vec_push(&analysis->findings, finding);
}

/* The group is taken to be as false or true as the finding. */
static void join_finding(struct analysis *analysis, struct draft_finding *finding, u32 index)
{
	const struct line_group *group = &analysis->contention.groups.items[index];
	struct finding *value = &finding->value;
	double part = value->cost.best > 0 ? value->false_cost.best / value->cost.best : 0;

	value->cost = range_sum(value->cost, group->cost);
	value->false_cost = range_sum(value->false_cost, range_scaled(group->cost, part));
	value->line_count += group->line_count;
	vec_push(&finding->groups, index);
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

static int by_cost(const void *a, const void *b)
{
	const struct line_group *x = a, *y = b;

	return COMPARE(y->cost.best, x->cost.best) ?: COMPARE(x->lines.items[0], y->lines.items[0]);
}

static void add_lesser_lines(struct analysis *analysis, struct lesser_lines *lesser)
{
	double least = MAX(analysis->options->min_share, DEFAULT_MIN_SHARE) * SMALL_FINDING;

	vec_each (index, &lesser->groups) {
		if (lesser->finding) {
			join_finding(analysis, &analysis->findings.items[lesser->finding - 1],
				     *index);
		} else if (report_share(analysis->report, lesser->cost) >= least) {
			add_finding(analysis, *index);
			lesser->finding = analysis->findings.count;
		}
	}
	vec_free(&lesser->groups);
}

void draft_findings(struct analysis *analysis)
{
	AUTO_HASHMAP HASHMAP(struct lesser_lines) by_code = {};

	vec_sort(&analysis->contention.groups, by_cost);
	vec_each (group, &analysis->contention.groups) {
		const struct access *busiest = busiest_access(group->lines.items[0]->line);
		struct lesser_lines *lesser =
			hashmap_get(&by_code, { busiest->sample->ip, busiest->code_mapping });
		u32 rank = group - analysis->contention.groups.items;
		bool matters = report_share(analysis->report, group->cost.best) >=
			       analysis->options->min_share;

		if (rank < ALWAYS_DESCRIBED || (rank < MAX_DESCRIBED && matters)) {
			add_finding(analysis, rank);
			lesser->finding = lesser->finding ?: analysis->findings.count;
		} else {
			lesser->cost += group->cost.best;
			vec_push(&lesser->groups, rank);
		}
	}
	vec_each (lesser, &by_code)
		add_lesser_lines(analysis, lesser);
}
