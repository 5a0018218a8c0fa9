// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "record/contention/pacer.h"

struct paced_run {
	u64 weight, samples, time_on;
};

/* One busy thread, and a collector that wakes up to `lateness` after it asked to. */
static struct paced_run pace(u64 duration, bool switches_often, u64 lifetime, u64 lateness)
{
	struct pacer pacer = { .rate = FIRST_RATE };
	struct paced_run run = {};
	u64 ran[RATE_COUNT] = {};

	for (u64 time = 1, reviewed = 0, next; time < duration; time = next) {
		if (time - reviewed >= RATE_REVIEW) {
			for (u64 lived = 0; lifetime && lived < time - reviewed; lived += lifetime)
				pacer_note_lifetime(&pacer, lifetime);
			pacer_review(&pacer, switches_often ? 0.02 : 0, reviewed = time);
		}

		unsigned rate = pacer_rate(&pacer, time);

		next = (pacer.scale ? pacer.due : time + RATE_REVIEW) + random_below(lateness + 1);
		if (rate == RATE_OFF)
			continue;
		run.time_on += next - time;
		for (ran[rate] += next - time; ran[rate] >= rate_periods[rate];
		     ran[rate] -= rate_periods[rate]) {
			struct sample sample = { .time = next, .period = rate_periods[rate] };

			pacer_weigh(&pacer, &sample);
			run.weight += sample.period;
			run.samples++;
		}
	}
	return run;
}

TEST(samples_stand_for_the_whole_run_however_they_were_paced)
{
	for (u64 lateness = 0; lateness <= 4 * MILLISECOND; lateness += MILLISECOND)
		for (int kind = 0; kind < 3; kind++)
			assert_in_range(
				pace(20 * SECOND, kind == 1, kind == 2 ? MILLISECOND : 0, lateness)
					.weight,
				19 * SECOND, 21 * SECOND);
}

TEST(bursts_give_as_many_samples_in_a_small_part_of_the_time)
{
	struct paced_run steady = pace(20 * SECOND, false, 0, 0),
			 bursts = pace(20 * SECOND, true, 0, 0);

	assert_in_range(bursts.samples, steady.samples * 9 / 10, steady.samples * 11 / 10);
	assert_in_range(bursts.time_on, 1, steady.time_on / 30);
}

TEST(brief_threads_get_the_fastest_timer_for_the_whole_run)
{
	struct paced_run run = pace(20 * SECOND, false, 500 * MICROSECOND, 0);

	assert_in_range(run.samples, 2500, 4000);
	assert_in_range(run.time_on, 1, SECOND);
}

TEST(dear_bursts_come_more_rarely_from_the_start)
{
	struct pacer cheap = { .rate = FIRST_RATE }, dear = cheap;

	pacer_review(&cheap, 0.02, SECOND);
	pacer_review(&dear, 1, SECOND);
	assert_int_equal(cheap.scale, 5);
	assert_in_range(dear.scale, 50, 51);
}
