// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/verdict/gain.h"

/* Of a loop that does nothing but contended plain accesses. The rest is the loop's own time. */
static const struct range plain_gain = { 0.64, 0.75, 0.86 };
/*
 * A plain access does not wait alone: the instructions that depend on it, or are run again after
 * it, draw samples too. They add this much, times the part of the time that is not the access's.
 */
static const struct range plain_spill = { 0.2, 0.7, 1.3 };

/* Of what the machine was measured to lose on contended atomics. A loop has other work too. */
static const struct range atomic_spread = { 0.8, 0.94, 1.08 };

/* Of a loop that waits for another thread's store. That thread may simply be late. */
static const struct range waiting_gain = { 0.1, 0.5, 1 };

struct thread_loss {
	u32 key; /* tid */
	double heat;
};

/* In a tight loop a thread gets several atomics done each time that it has the line. */
static struct range atomic_gain(const struct machine *machine, double tightness)
{
	double tight = 1 - machine->atomic_time /
				   fmax(machine->contended_atomic_time, 2 * machine->atomic_time);
	double sparse = fmax(
		1 - machine->atomic_time / (machine->atomic_time + machine->transfer_time), tight);

	return range_scaled(atomic_spread, tightness * tight + (1 - tightness) * sparse);
}

/* The group's part of the time, in those parts of the run in which it has any. */
static double density_of(const struct profile *profile, const struct line_group *group)
{
	bool is_active[TIME_SLOTS] = {};
	double time = 0;

	vec_each (judged, &group->lines)
		vec_each (access, (*judged)->line)
			is_active[profile_time_slot(profile, access->sample->time)] |=
				access->weight > 0;
	for (size_t slot = 0; slot < TIME_SLOTS; slot++)
		time += is_active[slot] ? profile->slot_weights[slot] : 0;
	return time > 0 ? fmin(group->heat / time, 1) : 0;
}

struct range saved_time(const struct profile *profile, const struct line_group *group)
{
	double atomic_heat = 0, waiting_heat = 0, samples = 0;

	if (profile->by_latency || group->heat <= 0)
		return range_scaled(group->part, group->heat);
	vec_each (judged, &group->lines) {
		vec_each (access, (*judged)->line) {
			samples += access->weight > 0;
			if (access->sample->kind & ACCESS_ATOMIC)
				atomic_heat += access->weight;
			else if (access->sample->activity == ACTIVITY_SPINNING)
				waiting_heat += access->weight;
		}
	}

	struct range plain =
		range_sum(plain_gain, range_scaled(plain_spill, 1 - density_of(profile, group)));
	struct range gain = range_sum(
		range_scaled(atomic_gain(&profile->machine, group->tightness), atomic_heat),
		range_scaled(plain, group->heat - atomic_heat - waiting_heat));

	gain = range_sum(gain, range_scaled(waiting_gain, waiting_heat));

	/* The heat is itself a count of samples, out of all that were taken. */
	double error = STANDARD_ERRORS * sqrt(fmax(1 - group->heat / profile->weight, 0) / samples);
	struct range count = { fmax(1 - error, 0), 1, 1 + error };

	return range_joint_product(range_joint_product(gain, group->part), count);
}

double cost_by_worst_thread(const struct profile *profile, const struct line_group *group)
{
	AUTO_HASHMAP HASHMAP(struct thread_loss) losses = {};
	double worst = 0, busiest = 0;

	if (profile->by_latency || group->heat <= 0)
		return 0;
	vec_each (judged, &group->lines)
		vec_each (access, (*judged)->line)
			hashmap_get(&losses, access->sample->tid)->heat += access->weight;
	vec_each (loss, &losses)
		worst = fmax(worst, loss->heat);
	vec_each (thread, &profile->threads)
		busiest = fmax(busiest, thread->weight);

	double share = worst / fmax(busiest, (double)(profile->end - profile->start));

	return fmin(share * group->cost.best / group->heat, share) * profile->weight;
}
