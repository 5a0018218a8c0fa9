// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/sharing.h"

#include "analyze/verdict/windows.h"
#include "model/transfers.h"

enum {
	SAMPLES_TO_WEIGH = 20,
	/* One probe gives a word no more hits from two threads, and so few can mislead. */
	TRANSFERS_TO_OWN = 16
};

/* An access of a window, ready to be replayed. */
struct step {
	const struct access *access;
	u8 unit;
	u32 turn; /* how many accesses of its thread to its unit came before */
};

typedef VEC(struct step) step_vec;

/* For each unit, the line that it is on. */
struct layout {
	u8 lines[MAX_FIELDS];
};

struct unit_transfers {
	double of[MAX_FIELDS];
	double total;
};

struct replayer {
	const struct profile *profile;
	struct fields *fields;
	window_vec windows;
	step_vec steps[MAX_WINDOWS]; /* of each window */
};

static u32 count_turns(const step_vec *steps, const struct access *access, u8 unit)
{
	for (size_t i = steps->count; i--;)
		if (steps->items[i].unit == unit &&
		    steps->items[i].access->sample->tid == access->sample->tid)
			return steps->items[i].turn + 1;
	return 0;
}

static int by_turn(const void *a, const void *b)
{
	const struct step *x = a, *y = b;

	return COMPARE(x->turn, y->turn) ?: COMPARE(x->access, y->access);
}

/*
 * A visit lasts until another thread comes to the line. One visit alone says nothing of who else
 * uses its field, so it is left out, unless other windows tell or samples have nothing better.
 */
static void list_steps(const struct replayer *replayer, const struct window *window,
		       step_vec *steps)
{
	u32 visits[MAX_FIELDS] = {};
	u64 in_this_visit = 0, telling = 0;
	size_t kept = 0;

	vec_each (access, window) {
		int field = field_of(replayer->fields, replayer->profile, access);

		if (field < 0 || !access->contended || access->borrowed)
			continue;

		u8 unit = replayer->fields->items[field].unit;
		u32 turn = count_turns(steps, access, unit);

		if (!window->probe ||
		    (steps->count && vec_last(steps)->access->sample->tid != access->sample->tid))
			in_this_visit = 0;
		if (!(in_this_visit & FIELD_BIT(unit)))
			visits[unit]++;
		if (visits[unit] > 1 || replayer->fields->items[field].owner)
			telling |= FIELD_BIT(unit);
		in_this_visit |= FIELD_BIT(unit);
		vec_push(steps, { access, unit, turn });
	}
	if (!window->probe && __builtin_popcountll(telling) < 2)
		return;
	vec_each (step, steps)
		if (telling & FIELD_BIT(step->unit))
			steps->items[kept++] = *step;
	steps->count = kept;
}

static double weight_of(const struct access *access)
{
	return access->sample->probe ? access->busy : 1;
}

/* The state of one line of a layout during a replay. */
struct replayed_line {
	struct line_state state;
	double last_weight;
	/* Of the first pass. */
	u32 accesses, moves;
	bool writers_changed;
};

/* One thread wrote for a while and then another did, as when a task moves. That costs nothing. */
static bool was_handed_over(const struct replayed_line *line)
{
	return line->moves <= 2 && line->accesses > 2 * PING_PONG_TRANSFERS &&
	       line->writers_changed;
}

/* The first pass fills the caches, as the accesses before the window would have. */
static struct unit_transfers replay(const struct profile *profile, const step_vec *steps,
				    const struct layout *layout)
{
	struct replayed_line lines[MAX_FIELDS];
	struct unit_transfers transfers = {};

	vec_each (step, steps)
		lines[layout->lines[step->unit]] = (struct replayed_line){};
	vec_each (step, steps) {
		struct replayed_line *line = &lines[layout->lines[step->unit]];
		u32 tid = step->access->sample->tid;

		line->accesses++;
		if (access_kind(step->access) & ACCESS_WRITE)
			line->writers_changed |=
				line->state.written && line->state.items->tid != tid;
		line->moves += replay_among_peers(profile, &line->state, step->access) != 0;
		line->last_weight = weight_of(step->access);
	}
	vec_each (step, steps) {
		struct replayed_line *line = &lines[layout->lines[step->unit]];
		double weight = fmin(weight_of(step->access), line->last_weight);

		if (replay_among_peers(profile, &line->state, step->access) &&
		    !was_handed_over(line)) {
			transfers.of[step->unit] += weight;
			transfers.total += weight;
		}
		line->last_weight = weight_of(step->access);
	}
	return transfers;
}

/* Each window counts by its weight, however many hits it has. */
static struct unit_transfers replay_all(const struct replayer *replayer,
					const struct layout *layout, const double *scales)
{
	struct unit_transfers sum = {};

	for (size_t i = 0; i < replayer->windows.count; i++) {
		struct unit_transfers one = replay(replayer->profile, &replayer->steps[i], layout);

		for (size_t unit = 0; unit < replayer->fields->count; unit++)
			sum.of[unit] += one.of[unit] * scales[i];
		sum.total += one.total * scales[i];
	}
	return sum;
}

/* Returns the transfers of all the windows on one line, to which the scaled ones add up too. */
static double find_scales(const struct replayer *replayer, double *scales)
{
	const struct layout one_line = {};
	double weights = 0, total = 0;

	for (size_t i = 0; i < replayer->windows.count; i++) {
		double transfers = replay(replayer->profile, &replayer->steps[i], &one_line).total;

		scales[i] = transfers > 0 ? replayer->windows.items[i].weight / transfers : 0;
		weights += scales[i] * transfers;
		total += transfers;
	}
	for (size_t i = 0; weights > 0 && i < replayer->windows.count; i++)
		scales[i] *= total / weights;
	return total;
}

/*
 * A busy word uses up its hits before a quieter one has its first. So this replays each thread's
 * fields in rotation, and returns the part of the transfers that the layout leaves.
 */
static double part_left_in_rotation(struct replayer *replayer, const struct layout *layout)
{
	double scales[MAX_WINDOWS];

	for (size_t i = 0; i < replayer->windows.count; i++)
		vec_sort(&replayer->steps[i], by_turn);

	double together = find_scales(replayer, scales);

	return together > 0 ? replay_all(replayer, layout, scales).total / together : 1;
}

/*
 * Where threads pick elements at random, an element's few turns may fall to one thread, or to one
 * after the other. So such a field goes by the others that its instruction uses, if most of those
 * are shared.
 */
static bool is_own_by_chance(const struct fields *fields, const struct field *field,
			     const struct unit_transfers *together)
{
	double shared = 0, own = 0;

	if (together->of[field->unit] >= TRANSFERS_TO_OWN)
		return false;
	vec_each (other, fields) {
		if (other->example->sample->ip != field->example->sample->ip)
			continue;
		if (other->shared)
			shared += together->of[other->unit];
		else
			own += together->of[other->unit];
	}
	return shared > own;
}

static void find_shared_fields(struct fields *fields, const struct unit_transfers *together,
			       const struct unit_transfers *apart)
{
	u64 by_chance = 0;

	vec_each (field, fields)
		field->shared = apart->of[field->unit] > 2 * LEAST_PART * together->of[field->unit];
	vec_each (field, fields)
		if (is_own_by_chance(fields, field, together))
			by_chance |= FIELD_BIT(field->unit);
	vec_each (field, fields)
		if (by_chance & FIELD_BIT(field->unit))
			field->shared = true;
}

/*
 * Traps make threads alternate at every access, twice as often as they would by chance. What chance
 * does to the count is no saving either. But no window has more transfers than on one line.
 */
static double most_left_in_probes(const struct replayer *replayer, const struct layout *layout,
				  const double *scales)
{
	const struct layout one_line = {};
	double left = 0;

	for (size_t i = 0; i < replayer->windows.count; i++) {
		const step_vec *steps = &replayer->steps[i];

		left += scales[i] * fmin(2 * replay(replayer->profile, steps, layout).total,
					 replay(replayer->profile, steps, &one_line).total);
	}
	return counted_range(left, left).high;
}

static void compare_layouts(struct replayer *replayer, struct split *split)
{
	const struct layout one_line = {};
	bool of_probes = replayer->windows.items->probe;
	struct layout layout;
	double scales[MAX_WINDOWS];
	int shared_line = -1;

	split->together = find_scales(replayer, scales);
	if (split->together <= 0)
		return;
	for (size_t unit = 0; unit < MAX_FIELDS; unit++)
		layout.lines[unit] = unit;

	struct unit_transfers together = replay_all(replayer, &one_line, scales);
	struct unit_transfers apart = replay_all(replayer, &layout, scales);

	split->all_apart = of_probes ? most_left_in_probes(replayer, &layout, scales) : apart.total;
	find_shared_fields(replayer->fields, &together, &apart);
	vec_each (field, replayer->fields) {
		if (field->shared && shared_line < 0)
			shared_line = field->unit;
		if (field->shared)
			layout.lines[field->unit] = shared_line;
	}
	split->shared_apart = replay_all(replayer, &layout, scales).total;
	if (of_probes)
		split->shared_apart =
			fmin(split->shared_apart,
			     split->together * part_left_in_rotation(replayer, &layout));
}

/* A bit for each unit that another thread used in the window while one wrote to `unit`. */
static u64 units_disturbed_by(const struct profile *profile, const step_vec *steps, u8 unit)
{
	AUTO_VEC u32_vec writers = {};
	u64 disturbed = 0;

	vec_each (step, steps)
		if (step->unit == unit && (access_kind(step->access) & ACCESS_WRITE))
			u32_vec_add(&writers, step->access->sample->tid);
	vec_each (writer, &writers)
		vec_each (step, steps)
			if (!(disturbed & FIELD_BIT(step->unit)) &&
			    step->access->sample->tid != *writer &&
			    profile_threads_coexist(profile, *writer, step->access->sample->tid))
				disturbed |= FIELD_BIT(step->unit);
	return disturbed & ~FIELD_BIT(unit);
}

/* The units that this one disturbs in a fair part of the windows that have both. */
static u64 find_victims(const struct replayer *replayer, u8 unit)
{
	u32 together[MAX_FIELDS] = {}, disturbed[MAX_FIELDS] = {};
	u64 victims = 0;

	for (size_t i = 0; i < replayer->windows.count; i++) {
		u64 hurt = units_disturbed_by(replayer->profile, &replayer->steps[i], unit);
		u64 present = 0;

		vec_each (step, &replayer->steps[i])
			present |= FIELD_BIT(step->unit);
		for (size_t other = 0; (present & FIELD_BIT(unit)) && other < MAX_FIELDS; other++) {
			together[other] += present >> other & 1;
			disturbed[other] += hurt >> other & 1;
		}
	}
	for (size_t other = 0; other < MAX_FIELDS; other++)
		if (disturbed[other] > 2 * LEAST_PART * together[other])
			victims |= FIELD_BIT(other);
	return victims;
}

/* With few watchpoints, two fields that are both busy may never be in one probe. */
static bool have_other_owners(const struct profile *profile, const struct field *writer,
			      const struct field *victim)
{
	return writer->written && writer->unit != victim->unit && writer->owner && victim->owner &&
	       writer->owner != victim->owner &&
	       profile_threads_coexist(profile, writer->owner, victim->owner);
}

static void find_partings(const struct replayer *replayer, const struct split *split)
{
	struct fields *fields = replayer->fields;
	/* What all threads write at all times would move just as often on two lines. */
	bool parts_shared = split->shared_apart - split->all_apart > LEAST_PART * split->together;

	vec_each (writer, fields) {
		u64 victims = find_victims(replayer, writer->unit);

		vec_each (victim, fields) {
			bool disturbs = (victims & FIELD_BIT(victim->unit)) ||
					have_other_owners(replayer->profile, writer, victim);

			if (!disturbs || (writer->shared && victim->shared && !parts_shared))
				continue;
			writer->apart |= FIELD_BIT(victim - fields->items);
			victim->apart |= FIELD_BIT(writer - fields->items);
		}
	}
}

static void weigh_fields(const struct profile *profile, const struct line *line,
			 struct sharing *sharing)
{
	vec_each (access, line) {
		int field = access->contended ? field_of(&sharing->fields, profile, access) : -1;

		if (field < 0)
			continue;
		sharing->split.samples += access->weight > 0 ? access_samples(access) : 0;
		sharing->split.heat += access->weight;
		if (!sharing->fields.items[field].shared)
			sharing->split.unshared_heat += access->weight;
	}
}

void judge_sharing(struct sharing *sharing, const struct profile *profile, struct names *names,
		   const struct judged_line *judged)
{
	struct replayer replayer = { .profile = profile, .fields = &sharing->fields };

	sharing->split = (struct split){};
	find_windows(judged, &replayer.windows);
	find_fields(&sharing->fields, profile, names, &replayer.windows);
	for (size_t i = 0; i < replayer.windows.count; i++)
		list_steps(&replayer, &replayer.windows.items[i], &replayer.steps[i]);
	compare_layouts(&replayer, &sharing->split);
	if (sharing->split.together > 0) {
		find_partings(&replayer, &sharing->split);
		weigh_fields(profile, judged->line, sharing);
	}
	for (size_t i = 0; i < replayer.windows.count; i++)
		vec_free(&replayer.steps[i]);
	vec_free(&replayer.windows);
}

void split_add(struct split *sum, const struct split *more)
{
	sum->together += more->together;
	sum->shared_apart += more->shared_apart;
	sum->all_apart += more->all_apart;
}

/* A part that rests on this many events. It is 0 or 1 unless both it and the rest are sizeable. */
static struct range settle_part(double part, double events)
{
	double error = STANDARD_ERRORS * sqrt(part * (1 - part) / events);
	double whole = part > 0.5;

	if (fmin(part, 1 - part) < LEAST_PART + error)
		return (struct range){ whole, whole, whole };
	return (struct range){ part - error, part, part + error };
}

/*
 * The replay and the heat each see what the other can miss. Probes may miss a phase, and the stall
 * that a reader causes is sampled at the writer.
 */
struct range false_part(const struct split *split)
{
	/* Never advise a change without evidence for it. */
	if (split->together <= 0)
		return (struct range){};

	double left = fmin(split->shared_apart, split->all_apart) / split->together;
	struct range by_replay = settle_part(fmax(1 - left, 0), split->together);

	if (split->samples < SAMPLES_TO_WEIGH)
		return by_replay;

	struct range by_heat =
		settle_part(split->unshared_heat / split->heat, (double)split->samples);

	/* Bytes that threads really need from each other are waited for where they are used. */
	if (by_heat.low == 1)
		return by_heat;

	struct range part = { fmin(by_replay.low, by_heat.low),
			      (2 * by_replay.best + by_heat.best) / 3,
			      fmax(by_replay.high, by_heat.high) };

	if (part.low < part.high)
		part.best = fmin(fmax(part.best, LEAST_PART), 1 - LEAST_PART);
	return part;
}

enum verdict verdict_of(double false_cost, double cost)
{
	/* A little less, so that rounding cannot change a line's verdict. */
	double least = 0.99 * LEAST_PART * cost;

	if (cost - false_cost < least)
		return VERDICT_FALSE_SHARING;
	return false_cost > least ? VERDICT_MIXED : VERDICT_TRUE_SHARING;
}
