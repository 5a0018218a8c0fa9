// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Only a few lines can be probed. So lines are judged alone where they can be, then with those that
 * the same code uses, and what is left of them all together.
 */
#include "analyze/verdict/contention.h"

#include "analyze/verdict/code_groups.h"
#include "analyze/verdict/cost.h"
#include "analyze/verdict/displaced.h"
#include "analyze/verdict/gain.h"
#include "analyze/verdict/stride.h"

/* With this part of the time, a line or an instruction must answer for itself. */
#define OWN_VERDICT_SHARE 0.01
/* With this much, a line does not even go by others that the same code uses. */
#define HOT_SHARE 0.25
/* Nor with this much, if it looks shared. */
#define HOT_SHARED_SHARE 0.05

struct judge {
	struct contention *contention;
	const struct profile *profile;
};

u32 count_ping_pongs(const struct judged_line *judged)
{
	u32 count = 0;

	vec_each (trial, &judged->trials)
		count += trial->trial.ping_pong;
	return count;
}

static bool has_share(const struct judge *judge, double weight, double share)
{
	return weight > 0 && weight >= share * judge->profile->weight;
}

static bool is_hot(const struct judge *judge, const struct judged_line *judged)
{
	return has_share(judge, judged->line->heat,
			 judged->looks_shared ? HOT_SHARED_SHARE : HOT_SHARE);
}

static bool looks_shared(const struct profile *profile, const struct line *line)
{
	bool several = false, written = false;

	for (size_t i = 0; i < line->samples; i++) {
		u32 tid = line->items[i].sample->tid, last_tid = line->items[i - !!i].sample->tid;

		several = several ||
			  (tid != last_tid && profile_threads_coexist(profile, tid, last_tid));
		written |= access_kind(&line->items[i]) & ACCESS_WRITE;
	}
	return several && written;
}

/* Takes over the group's list of lines. */
static void convict(struct judge *judge, struct line_group *group)
{
	assign_cost(judge->profile, vec_push(&judge->contention->groups, *group));
	group->lines = (line_refs){};
}

static void settle_as_unknown(struct judge *judge, const struct line_group *group,
			      enum unknown_kind kind)
{
	const struct line *hottest = group->lines.items[0]->line;
	double shared_heat = 0;

	vec_each (judged, &group->lines) {
		(*judged)->settled = true;
		if ((*judged)->line->heat > hottest->heat)
			hottest = (*judged)->line;
		if ((*judged)->looks_shared)
			shared_heat += (*judged)->line->heat;
	}
	judge->contention->brief_heat += group->brief_heat;
	if (group->cost.high <= 0)
		return;

	/* Without any sign of sharing, cold lines are not taken to have one cause. */
	double suspect_heat =
		group->sums.ping_pongs ? group->heat : fmax(shared_heat, hottest->heat);

	vec_push(&judge->contention->unknowns,
		 { kind, hottest->items, group->cost.high,
		   group->cost.high * suspect_heat / fmax(group->heat, 1) });
}

static enum unknown_kind doubt_about(const struct line_group *group)
{
	if (group->lines.count > 1)
		return UNKNOWN_LINES;
	if (group->sums.ping_pongs || group->sums.handovers > 0 ||
	    group->lines.items[0]->looks_shared)
		return UNKNOWN_SHARED_LINE;
	return UNKNOWN_UNPROBED_LINE;
}

static void free_group(struct line_group *group)
{
	vec_free(&group->lines);
}

/* Settles the line if it is hot, or warm and proven. With `last_chance`, any proof will do. */
static void judge_alone(struct judge *judge, struct judged_line *judged, bool last_chance)
{
	CLEANUP(free_group) struct line_group group = {};
	const struct line *line = judged->line;
	bool is_warm = has_share(judge, line->heat, OWN_VERDICT_SHARE);

	if (line->count <= 1 && !is_warm)
		return;
	vec_push(&group.lines, judged);
	estimate_cost(judge->profile, &group, nullptr);
	if (group.evidence != EVIDENCE_NONE) {
		bool is_decisive =
			judge->profile->by_latency && group.evidence == EVIDENCE_HARDWARE;

		if (is_warm || last_chance || is_decisive)
			convict(judge, &group);
	} else if (is_hot(judge, judged) ||
		   (is_warm && group.sums.calm >= 1 && group.part.high < HOT_SHARED_SHARE)) {
		settle_as_unknown(judge, &group, doubt_about(&group));
	}
}

/* Only a PMU sees these, and no probe can, so what is not proven leaves no doubt behind. */
static void judge_kernel_line(struct judge *judge, struct judged_line *judged)
{
	CLEANUP(free_group) struct line_group group = {};

	vec_push(&group.lines, judged);
	estimate_cost(judge->profile, &group, nullptr);
	if (group.evidence != EVIDENCE_NONE)
		convict(judge, &group);
	judged->settled = true;
}

static u64 find_stride(const struct profile *profile, const line_refs *lines)
{
	AUTO_VEC access_refs samples = {};

	vec_each (judged, lines)
		vec_each (access, (*judged)->line)
			if (access->weight > 0 && !access->borrowed)
				vec_push(&samples, access);
	return find_interleaving(profile, &samples);
}

/* Lines that are not settled become the group's, and the probed ones of the rest its witnesses. */
static bool estimate_by_code(struct judge *judge, const line_refs *lines, struct line_group *group,
			     double least_share)
{
	AUTO_VEC line_refs witnesses = {};
	double heat = 0;

	vec_each (judged, lines) {
		if (!(*judged)->settled) {
			vec_push(&group->lines, *judged);
			heat += (*judged)->line->heat;
		} else if ((*judged)->trials.count) {
			vec_push(&witnesses, *judged);
		}
	}
	if (!has_share(judge, heat, least_share))
		return false;
	group->stride = find_stride(judge->profile, &group->lines);
	estimate_cost(judge->profile, group, &witnesses);
	return true;
}

static void convict_by_code(struct judge *judge, const line_refs *lines)
{
	CLEANUP(free_group) struct line_group group = {};

	if (estimate_by_code(judge, lines, &group, OWN_VERDICT_SHARE) &&
	    group.evidence != EVIDENCE_NONE && has_share(judge, group.cost.best, OWN_VERDICT_SHARE))
		convict(judge, &group);
}

/* Code with a share of its own is not cleared by the probes of other code. */
static void doubt_by_code(struct judge *judge, const line_refs *lines)
{
	CLEANUP(free_group) struct line_group group = {};
	bool shared = true;

	vec_each (judged, lines)
		shared &= (*judged)->looks_shared;
	/* Little pieces of code that each have a shared line may yet be convicted together. */
	if (estimate_by_code(judge, lines, &group, shared ? HOT_SHARED_SHARE : OWN_VERDICT_SHARE))
		settle_as_unknown(judge, &group, doubt_about(&group));
}

static void judge_cold_lines(struct judge *judge)
{
	AUTO_VEC line_refs cold = {};
	AUTO_VEC line_lists lists = {};

	vec_each (judged, &judge->contention->lines)
		if (!judged->settled || (judged->trials.count && !is_hot(judge, judged)))
			vec_push(&cold, judged);
	group_by_code(judge->profile, &cold, &lists);
	vec_each (list, &lists)
		convict_by_code(judge, list);
	vec_each (judged, &cold)
		if (!(*judged)->settled && (*judged)->line->count > 1)
			judge_alone(judge, *judged, true);
	vec_each (list, &lists)
		doubt_by_code(judge, list);
	vec_each (list, &lists)
		vec_free(list);
}

/* A cold line that was proven alone was drawn from among the other cold ones, and speaks for them.
 */
static void add_cold_convictions(const struct judge *judge, line_refs *witnesses)
{
	vec_each (group, &judge->contention->groups) {
		struct judged_line *judged = group->lines.items[0];

		if (group->lines.count == 1 && judged->trials.count &&
		    !has_share(judge, group->heat, 2 * OWN_VERDICT_SHARE))
			vec_push(witnesses, judged);
	}
}

/* Returns the most that can be contended, as a part of the heat. */
static double judge_rest(struct judge *judge, bool shared)
{
	CLEANUP(free_group) struct line_group group = { .is_assorted = true };
	AUTO_VEC line_refs witnesses = {};

	vec_each (judged, &judge->contention->lines) {
		if (judged->looks_shared != shared)
			continue;
		if (!judged->settled)
			vec_push(&group.lines, judged);
		else if (!shared && judged->trials.count && judged->cost <= 0 &&
			 !count_ping_pongs(judged))
			vec_push(&witnesses, judged);
	}
	if (!group.lines.count)
		return witnesses.count ? 0 : 1;
	if (shared)
		add_cold_convictions(judge, &witnesses);
	estimate_cost(judge->profile, &group, &witnesses);
	if (shared && group.evidence != EVIDENCE_NONE &&
	    has_share(judge, group.cost.low, OWN_VERDICT_SHARE))
		convict(judge, &group);
	else
		settle_as_unknown(judge, &group, UNKNOWN_MANY_LINES);
	return group.part.high;
}

/* Instructions that are too cold for a breakpoint are taken to be like the lines that were cold. */
static void judge_blind_sites(struct judge *judge, double cold_part)
{
	const struct access *example = nullptr;
	double cold_heat = 0;

	vec_each (site, &judge->profile->blind_sites) {
		if (has_share(judge, site->heat, OWN_VERDICT_SHARE)) {
			vec_push(&judge->contention->unknowns,
				 { UNKNOWN_ADDRESS, &site->example, site->heat, site->heat });
			continue;
		}
		cold_heat += site->heat;
		example = &site->example;
	}
	if (cold_heat * cold_part > 0)
		vec_push(&judge->contention->unknowns,
			 { UNKNOWN_ADDRESS, example, cold_heat * cold_part, 0 });
}

void judge_contention(struct contention *contention, const struct profile *profile)
{
	struct judge judge = { contention, profile };

	*contention = (struct contention){};
	vec_each (line, &profile->lines) {
		struct judged_line *judged = vec_push(&contention->lines, { .line = line });

		read_line_probes(profile, line, &judged->trials);
		judged->samples = read_line_samples(profile, line);
		judged->looks_shared = looks_shared(profile, line);
	}
	vec_each (judged, &contention->lines) {
		if (!profile->by_latency && is_kernel_address(judged->line->items->address))
			judge_kernel_line(&judge, judged);
		else
			judge_alone(&judge, judged, false);
	}
	judge_cold_lines(&judge);
	judge_rest(&judge, true);
	judge_blind_sites(&judge, judge_rest(&judge, false));
	add_displaced_costs(contention, profile);
	vec_each (group, &contention->groups)
		group->cost.high = fmax(group->cost.high, cost_by_worst_thread(profile, group));
}

void contention_free(struct contention *contention)
{
	vec_each (judged, &contention->lines)
		vec_free(&judged->trials);
	vec_each (group, &contention->groups)
		free_group(group);
	vec_free(&contention->lines);
	vec_free(&contention->groups);
	vec_free(&contention->unknowns);
}
