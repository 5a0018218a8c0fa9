// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/cost.h"

#include "analyze/profile/folding.h"
#include "analyze/verdict/gain.h"
#include "analyze/verdict/one_sided.h"

/* A thread that ends sooner is gone before a probe is ready, so its samples must do. */
#define BRIEF_LIFE (20 * MILLISECOND)
/* Hits this much rarer than a ping-pong's own are left out of the picture. */
#define LEAST_BUSY (1.0F / 16)
/* A PMU finds misses however rare they are. They prove a line if they explain this much of it. */
#define LEAST_EXPLAINED 0.25

/* One trial's say about the time around it. */
struct vote {
	struct line_trial *trial;
	struct outcome outcome;
};

typedef VEC(struct vote) vote_vec;

/* Chao's estimate: many lines seen once and few seen twice mean that most were missed. */
static u64 estimate_line_count(const struct profile *profile, const line_refs *lines)
{
	struct place first = lines->items[0]->line->place, last = (*vec_last(lines))->line->place;
	double once = 0, twice = 0;

	vec_each (judged, lines) {
		once += (*judged)->line->samples == 1;
		twice += (*judged)->line->samples == 2;
	}

	u64 estimate = lines->count + (u64)(once * fmax(once - 1, 0) / (2 * (twice + 1)));

	if (first.backing != last.backing)
		return estimate;
	return MIN(estimate, (last.position - first.position) / profile->line_size + 1);
}

/* The time sampled on one of the lines, for each nanosecond from the first sample to the last. */
static double heat_rate_of(const struct line_group *group)
{
	u64 first = UINT64_MAX, last = 0;
	double heat = 0;

	vec_each (judged, &group->lines) {
		const struct line *line = (*judged)->line;

		for (size_t i = 0; i < line->samples; i++) {
			const struct sample *sample = line->items[i].sample;

			first = MIN(first, sample->time - MIN(sample->period, sample->time));
			last = MAX(last, sample->time);
			heat += (double)sample->period;
		}
	}
	return last > first ? heat / (double)(last - first) / (double)group->line_count : 0;
}

/* A line that was known to be busy, and that nobody touched, was probed at the wrong time. */
static bool has_a_say(const struct line_trial *trial, const struct judged_line *judged, bool alone)
{
	return trial->line_in_use || !judged->line->samples || (!alone && !judged->looks_shared);
}

/* In a group each line is one trial, or the much-probed lines would speak for all the others. */
static void add_trials(const struct profile *profile, struct line_group *group,
		       const struct judged_line *judged, struct trial_context context,
		       vote_vec *votes)
{
	bool alone = group->lines.count == 1 && group->lines.items[0] == judged;
	u32 words = profile->line_size / WATCH_WORD;
	double total = 0;

	vec_each (trial, &judged->trials) {
		struct outcome outcome = judge_trial(&trial->trial, words, &context);

		if (has_a_say(trial, judged, alone))
			total += outcome.contended + outcome.calm;
	}
	context.weight = alone ? 1 : 1 / fmax(total, 1);
	vec_each (trial, &judged->trials) {
		if (!has_a_say(trial, judged, alone))
			continue;
		trial_sums_add(&group->sums, &trial->trial, &context);
		vec_push(votes, { trial, judge_trial(&trial->trial, words, &context) });
	}
}

/* One or two fast ping-pongs among slow ones were mistimed. 0 if there are not three. */
static double third_highest_rate(const struct line_group *group)
{
	double first = 0, second = 0, third = 0;

	vec_each (judged, &group->lines) {
		vec_each (trial, &(*judged)->trials) {
			double rate = trial->trial.rate;

			third = fmax(third, fmin(second, rate));
			second = fmax(second, fmin(first, rate));
			first = fmax(first, rate);
		}
	}
	return third;
}

static struct trial_context gather_votes(const struct profile *profile, struct line_group *group,
					 const line_refs *witnesses, vote_vec *votes)
{
	struct trial_context context = { .machine = &profile->machine, .weight = 1 };

	group->sums = (struct trial_sums){ .words = profile->line_size / WATCH_WORD };
	if (!profile->watches.count)
		return context;
	context.heat_rate = heat_rate_of(group);
	context.rate_limit = third_highest_rate(group);
	vec_each (judged, &group->lines)
		add_trials(profile, group, *judged, context, votes);
	for (size_t i = 0; witnesses && i < witnesses->count; i++)
		add_trials(profile, group, witnesses->items[i], context, votes);
	return context;
}

/* A line can be hot for a whole run and contended for a part, so near trials count for most. */
static double closeness(const struct profile *profile, size_t slot, u64 time)
{
	double slot_length = (double)(profile->end - profile->start) / TIME_SLOTS + 1;
	double slots_away = ((double)time - (double)profile->start) / slot_length - (slot + 0.5);

	return 1 / pow(1 + slots_away * slots_away, 2);
}

static void find_levels(const struct profile *profile, struct line_group *group,
			const vote_vec *votes)
{
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double contended = 0, all = 0;

		vec_each (vote, votes) {
			double weight = closeness(profile, slot, vote->trial->time);

			contended += weight * vote->outcome.contended;
			all += weight * (vote->outcome.contended + vote->outcome.calm);
		}
		group->levels[slot] = all > 0 ? (float)(contended / all) : 0;
	}
}

static double level_at(const struct profile *profile, const struct line_group *group,
		       const struct access *access)
{
	return group->levels[profile_time_slot(profile, access->sample->time)];
}

/* Moves the bounds along with the estimate, from the trials' mean to their mean over the heat. */
static struct range weigh_by_heat(const struct profile *profile, const struct line_group *group,
				  struct range pooled)
{
	double contended = 0;

	if (group->heat <= 0)
		return pooled;
	vec_each (judged, &group->lines)
		vec_each (access, (*judged)->line)
			contended += access->weight * level_at(profile, group, access);

	double best = contended / group->heat;

	return (struct range){ best * pooled.low / pooled.best, best,
			       fmin(best + pooled.high - pooled.best, 1) };
}

static double median_rate(const vote_vec *votes)
{
	const double precision = 1e12;
	AUTO_VEC u64_vec rates = {};

	vec_each (vote, votes)
		if (vote->trial->trial.ping_pong)
			vec_push(&rates, (u64)(vote->trial->trial.rate * precision));
	return (double)median(&rates) / precision;
}

/* Takes another source's word, if that proves more than is known already. */
static void take_proof(struct line_group *group, struct range part, enum evidence evidence)
{
	if (part.low <= 0)
		return;
	if (group->evidence == EVIDENCE_NONE) {
		group->evidence = evidence;
		group->part = (struct range){};
	}
	if (part.best > group->part.best)
		for (size_t slot = 0; slot < TIME_SLOTS; slot++)
			group->levels[slot] = fmaxf(group->levels[slot], (float)part.best);
	group->part = range_max(group->part, part);
}

/* The misses of a line that changes hands are its cost. Of cold lines, only the transfers are. */
static struct range part_by_hardware(const struct line_group *group,
				     const struct sample_evidence *samples)
{
	struct range heat = group->lines.count == 1
				    ? counted_range(samples->miss_heat, samples->misses)
				    : counted_range(samples->transfer_heat, samples->transfers);

	return range_capped(range_scaled(heat, group->heat > 0 ? 1 / group->heat : 0), 1);
}

/*
 * A PMU that keeps to a frequency samples rare misses as often as common ones. So a line's share of
 * the latency counts only as far as its accesses can have taken that share of the CPU time.
 */
static double most_part_by_time(const struct profile *profile, const struct line_group *group)
{
	double time = 0;

	if (profile->least_cpu_time <= 0 || group->heat <= 0)
		return 1;
	vec_each (judged, &group->lines)
		time += (*judged)->line->most_time;
	return time / profile->least_cpu_time * profile->weight / group->heat;
}

static void take_samples(const struct profile *profile, struct line_group *group)
{
	struct sample_evidence samples = {};

	vec_each (judged, &group->lines)
		sample_evidence_add(&samples, &(*judged)->samples);
	if (profile->by_latency) {
		struct range part = range_capped(part_by_hardware(group, &samples),
						 most_part_by_time(profile, group));

		/* A PMU sees each miss for what it is, so what it does not see needs no probe. */
		if (group->evidence == EVIDENCE_NONE)
			group->part = (struct range){ 0, 0, part.best };
		take_proof(group, part, EVIDENCE_HARDWARE);
		return;
	}

	struct range part = overlapping_part(&samples, group->heat / fmax(profile->weight, 1));

	group->tightness = samples.stays / fmax(samples.samples, 1);

	/* Long turns can keep step with the timer, so probes that had exposure overrule samples. */
	bool overruled = group->evidence == EVIDENCE_NONE && part.best > group->part.high &&
			 group->sums.handovers > 4 * group->sums.caught + 1;

	if (!overruled)
		take_proof(group, part, EVIDENCE_SAMPLES);
}

/* A PMU may count only some of the misses, so it cannot lower the bound that probes left. */
static void take_hardware_beside_timer(struct line_group *group)
{
	double time = 0, misses = 0;

	if (group->evidence != EVIDENCE_NONE || group->heat <= 0)
		return;
	vec_each (judged, &group->lines) {
		time += (*judged)->samples.miss_time;
		misses += (*judged)->samples.misses;
	}

	struct range part = range_capped(counted_range(time / group->heat, misses), 1);

	part.high = fmax(part.high, group->part.high);
	if (part.best >= LEAST_EXPLAINED)
		take_proof(group, part, EVIDENCE_HARDWARE);
}

static bool is_brief(const struct profile *profile, u32 tid)
{
	const struct thread *thread = hashmap_find(&profile->threads, tid);

	return thread && thread->start && thread->end && thread->end - thread->start < BRIEF_LIFE;
}

/* The heat that could be contention. A second sampled user leaves no doubt that it could. */
static double exposed_heat(const struct profile *profile, struct line_group *group)
{
	double heat = 0;

	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			bool shared = (*judged)->looks_shared;

			if (!shared && is_brief(profile, access->sample->tid))
				group->brief_heat += access->weight;
			else if (shared || profile_may_share(profile, access))
				heat += access->weight;
		}
	}
	return heat;
}

void estimate_cost(const struct profile *profile, struct line_group *group,
		   const line_refs *witnesses)
{
	AUTO_VEC vote_vec votes = {};

	group->line_count = estimate_line_count(profile, &group->lines);
	vec_each (judged, &group->lines)
		group->heat += (*judged)->line->heat;

	struct trial_context context = gather_votes(profile, group, witnesses, &votes);

	group->part = contended_part(&group->sums, &profile->machine);
	if (group->part.low > 0) {
		group->evidence = EVIDENCE_WATCHPOINTS;
		group->rate = median_rate(&votes);
		find_levels(profile, group, &votes);
		group->part = weigh_by_heat(profile, group, group->part);
		if (!profile->by_latency)
			limit_one_sided(profile, group, &context);
	}
	take_samples(profile, group);

	if (group->stride && group->evidence != EVIDENCE_WATCHPOINTS)
		take_proof(group, (struct range){ 0.5, 1, 1 }, EVIDENCE_STRIDE);
	take_hardware_beside_timer(group);
	if (group->evidence != EVIDENCE_NONE)
		group->cost = saved_time(profile, group);
	else if (group->part.high > 0)
		group->cost.high = group->part.high * exposed_heat(profile, group);
}

/* So that a line with two phases is judged by what each costs, not by how often it was probed. */
static void weigh_ping_pongs(const struct profile *profile, const struct line_group *group,
			     struct judged_line *judged)
{
	for (size_t slot = 0; slot < TIME_SLOTS; slot++) {
		double all = 0;

		vec_each (trial, &judged->trials)
			if (trial->trial.ping_pong)
				all += closeness(profile, slot, trial->time);
		vec_each (trial, &judged->trials)
			if (trial->trial.ping_pong)
				trial->cost += group->slot_costs[slot] *
					       closeness(profile, slot, trial->time) / all;
	}
}

/* Folded samples have lost their times. There are no probes then, so cost follows heat. */
static void spread_folded_cost(struct line_group *group, const struct judged_line *judged)
{
	const struct line *line = judged->line;

	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		group->slot_costs[slot] +=
			(float)(judged->cost * line->folding->slot_heat[slot] / line->heat);
}

void assign_cost(const struct profile *profile, struct line_group *group)
{
	double highest = 0, total = 0;

	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		highest = fmax(highest, group->levels[slot]);
	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			if (access->sample->probe)
				access->contended = access->busy >= LEAST_BUSY;
			else
				access->contended = level_at(profile, group, access) >= highest / 2;
			total += access->weight * level_at(profile, group, access);
		}
		if ((*judged)->line->hardware)
			vec_each (access, (*judged)->line->hardware)
				access->contended = level_at(profile, group, access) >= highest / 2;
	}
	vec_each (judged, &group->lines) {
		(*judged)->settled = true;
		vec_each (access, (*judged)->line) {
			if (access->weight <= 0 || total <= 0)
				continue;

			double cost = group->cost.best * access->weight *
				      level_at(profile, group, access) / total;

			(*judged)->cost += cost;
			if (!(*judged)->line->folding)
				group->slot_costs[profile_time_slot(
					profile, access->sample->time)] += (float)cost;
		}
		if ((*judged)->line->folding && (*judged)->cost > 0)
			spread_folded_cost(group, *judged);
	}
	vec_each (judged, &group->lines)
		if ((*judged)->trials.count)
			weigh_ping_pongs(profile, group, *judged);
}
