// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/samples.h"

#include "analyze/profile/folding.h"
#include "model/trial_sums.h"

enum {
	MAX_NEIGHBOURS = 64,
	MIN_EXCESS_SAMPLES = 32
};

#define LONGEST_INSTANT (10 * MICROSECOND)
/* A timer can keep step with the program, so its samples are less than independent. */
#define TIMER_ERRORS (2 * STANDARD_ERRORS)

/* What lies around one sample, on its line. */
struct neighbourhood {
	u32 own, lived; /* of its thread's previous and next samples: those here, and all there are
			 */
	bool nearest;	/* another thread's nearest sample is */
	bool same_instant;   /* and was taken at the same instant */
	double next_instant; /* likewise one period away, which shows what chance gives */
};

static bool is_evidence(const struct access *access)
{
	return !access->borrowed && !access->amid_traps && access->sample->origin == ORIGIN_TIMER;
}

static bool conflict(const struct profile *profile, const struct access *a, const struct access *b)
{
	return (a->sample->cpu != b->sample->cpu || a->sample->cpu == UNKNOWN_CPU) &&
	       ((access_kind(a) | access_kind(b)) & ACCESS_WRITE) &&
	       profile_threads_coexist(profile, a->sample->tid, b->sample->tid);
}

static bool lives_at(const struct profile *profile, u32 tid, u64 time)
{
	const struct thread *thread = hashmap_find(&profile->threads, tid);

	return !thread || (time >= thread->start && (!thread->end || time <= thread->end));
}

/*
 * For so long a sample holds its thread where it was found, much as a trap does. After that, the
 * thread may have handed the line over.
 */
static u64 instant_of(const struct machine *machine)
{
	return MIN((u64)machine->trap_time ?: LONGEST_INSTANT, LONGEST_INSTANT);
}

static void look_along(const struct profile *profile, const struct line *line, size_t from,
		       int direction, struct neighbourhood *around)
{
	const struct access *access = &line->items[from];
	u64 period =
		access->sample->flags & SAMPLE_IN_BURST ? BURST_PERIOD : access->sample->period;
	u64 instant = instant_of(&profile->machine);
	bool own = false, next_instant = false;

	for (size_t at = from + direction;
	     at < line->samples && distance(at, from) <= MAX_NEIGHBOURS; at += direction) {
		const struct access *other = &line->items[at];
		u64 gap = distance(other->sample->time, access->sample->time);

		if (gap > period * 3 / 2)
			break;
		if (other->sample->tid == access->sample->tid) {
			own = true;
		} else if (is_evidence(other) && conflict(profile, access, other)) {
			around->nearest |= gap <= period / 2;
			around->same_instant |= gap <= instant;
			next_instant |= distance(gap, period) <= instant;
		}
	}
	around->own += own;
	around->lived += own || lives_at(profile, access->sample->tid,
					 access->sample->time + direction * (i64)period);
	around->next_instant += next_instant / 2.0;
}

static void count_excess(struct excess *excess, bool seen, double expected)
{
	double score = seen - expected;

	excess->sum += score;
	/* The two samples of a pair score alike, so they vary as one. */
	excess->variance += 2 * score * score;
	excess->seen += seen;
}

/* If threads take turns, another can be on the line only as often as this one is off it. */
static void read_timer_samples(const struct profile *profile, const struct line *line,
			       struct sample_evidence *evidence)
{
	for (size_t i = 0; i < line->samples; i++) {
		struct neighbourhood around = {};

		if (!is_evidence(&line->items[i]))
			continue;
		look_along(profile, line, i, -1, &around);
		look_along(profile, line, i, 1, &around);
		evidence->samples++;
		double stay = around.lived ? (double)around.own / around.lived : 1;

		evidence->lone_samples += !around.lived;
		evidence->stays += stay;
		count_excess(&evidence->crowding, around.nearest, 1 - stay);
		count_excess(&evidence->coincidence, around.same_instant, around.next_instant);
	}
}

/*
 * Threads that queue for the CPUs may not be sampled side by side. But if they spend longer writing
 * to the line than the clock allows one thread, they do it together.
 */
static void read_excess_time(const struct line *line, struct sample_evidence *evidence)
{
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) writers = {};
	double time = 0, samples = 0;
	bool several_cpus = false;

	if (line->samples < MIN_EXCESS_SAMPLES)
		return;
	for (size_t i = 0; i < line->samples; i++) {
		const struct access *access = &line->items[i];
		size_t known = writers.count;

		if (!is_evidence(access) || !(access_kind(access) & ACCESS_WRITE))
			continue;
		/* A thread's first sample stands for time before the span. */
		hashmap_get(&writers, access->sample->tid);
		if (writers.count > known)
			continue;
		time += (double)access->sample->period;
		several_cpus |= access->sample->cpu != line->items->sample->cpu;
		samples++;
	}

	u64 span = line->items[line->samples - 1].sample->time - line->items[0].sample->time;
	double cpus = time / (double)MAX(span, 1);
	double least_cpus = cpus * (1 - TIMER_ERRORS / sqrt(fmax(samples, 1)));

	if (writers.count < 2 || !several_cpus || least_cpus <= 1)
		return;
	evidence->overlapping = (struct range){ samples * (1 - 1 / least_cpus),
						samples * fmin(2 * (1 - 1 / cpus), 1), samples };
}

static void read_hardware_samples(const struct profile *profile, const struct line *line,
				  struct sample_evidence *evidence)
{
	struct miss_sums sums = {};

	if (line->folding)
		sums = line->folding->misses;
	else
		add_misses(profile, line->items, line->samples, &sums);
	evidence->misses = sums.misses;
	evidence->miss_heat = sums.miss_heat;
	evidence->miss_time = sums.miss_time;
	evidence->transfers = sums.transfers;
	evidence->transfer_heat = sums.transfer_heat;
}

struct sample_evidence read_line_samples(const struct profile *profile, const struct line *line)
{
	struct sample_evidence evidence = {};

	if (profile->by_latency) {
		read_hardware_samples(profile, line, &evidence);
	} else {
		read_timer_samples(profile, line, &evidence);
		read_excess_time(line, &evidence);
	}
	if (line->hardware)
		read_hardware_samples(profile, line->hardware, &evidence);
	return evidence;
}

static void add_excess(struct excess *sum, const struct excess *more)
{
	sum->sum += more->sum;
	sum->variance += more->variance;
	sum->seen += more->seen;
}

void sample_evidence_add(struct sample_evidence *sum, const struct sample_evidence *more)
{
	sum->samples += more->samples;
	sum->lone_samples += more->lone_samples;
	sum->stays += more->stays;
	add_excess(&sum->crowding, &more->crowding);
	add_excess(&sum->coincidence, &more->coincidence);
	sum->overlapping = range_sum(sum->overlapping, more->overlapping);
	sum->misses += more->misses;
	sum->miss_heat += more->miss_heat;
	sum->miss_time += more->miss_time;
	sum->transfers += more->transfers;
	sum->transfer_heat += more->transfer_heat;
}

static struct range part_in_excess(const struct excess *excess, double samples)
{
	double proven = excess->sum - TIMER_ERRORS * sqrt(excess->variance);

	if (proven <= 0)
		return (struct range){};
	/* A thread is sampled at only some of the moments at which it holds up another. */
	return range_capped((struct range){ proven / samples, excess->seen / samples,
					    2 * excess->seen / samples },
			    1);
}

struct range overlapping_part(const struct sample_evidence *evidence, double share)
{
	struct excess crowding = evidence->crowding;

	/* A thread with just one sample is taken to be off the line as often as threads in general.
	 */
	crowding.sum -= evidence->lone_samples * (1 - share);

	struct range side_by_side =
		range_max(part_in_excess(&crowding, evidence->samples),
			  part_in_excess(&evidence->coincidence, evidence->samples));

	return range_max(side_by_side,
			 range_scaled(evidence->overlapping, 1 / fmax(evidence->samples, 1)));
}
