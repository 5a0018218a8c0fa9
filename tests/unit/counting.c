// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/results.h"
#include "fake_kernel.h"
#include "pmus.h"
#include <math.h>

static double skewed(unsigned short *seed, double scale)
{
	double normal = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));

	return scale * (1 + 0.05 * exp(0.8 * normal));
}

TEST(the_interval_covers_the_true_change)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int runs = 5; runs <= 40; runs *= 2)
		for (int percent = 0; percent <= 20; percent += 20) {
			double truth = percent / 100.0;
			int covered = 0, real = 0;

			for (int trial = 0; trial < 2000; trial++) {
				struct moments before = {}, after = {};

				for (int i = 0; i < runs; i++) {
					moments_add(&before, skewed(seed, 3));
					moments_add(&after, skewed(seed, 3 * (1 + truth)));
				}
				struct change change = change_between(&before, &after);

				covered += change.low <= truth && truth <= change.high;
				real += change_is_real(change);
			}
			assert_in_range(covered, 1870, 1965);
			assert_true(percent ? real > 1700 : real == 2000 - covered);
		}
}

TEST(one_run_shows_no_change)
{
	assert_false(change_is_real(
		change_between(&(struct moments){ 1, 5, 0 }, &(struct moments){ 9, 50, 0 })));
}

static event_specs parsed(struct pmus *pmus, const char *text)
{
	event_specs specs = {};
	struct error error;

	assert_true(parse_events(pmus, text, &specs, &error));
	return specs;
}

TEST(event_lists_take_groups_terms_and_modifiers)
{
	describe_intel_core("cpu", "type=4", "events/mem-loads=event=0xcd,umask=0x1",
			    "events/mem-stores=event=0xd0,umask=0x82");
	CLEANUP(pmus_free) struct pmus pmus = { .root = scratch() };
	AUTO_VEC event_specs specs =
		parsed(&pmus, " {cycles,r1a8}:u, cpu/event=0x3c,umask=1/k ,LLC-load-misses");
	struct error error;

	assert_int_equal(specs.count, 4);
	assert_true(specs.items[0].group && specs.items[0].group == specs.items[1].group &&
		    !specs.items[2].group);
	assert_true(specs.items[1].attr.config == 0x1a8 && specs.items[1].attr.exclude_kernel);
	assert_true(specs.items[2].attr.config == 0x13c && specs.items[2].attr.exclude_user);
	assert_int_equal(specs.items[3].attr.config, 0x10002);
	assert_false(parse_events(&pmus, "instuctions", &specs, &error));
	assert_non_null(strstr(error.message, "did you mean 'instructions'"));
}

/* Counts on the fake kernel, whose events give these values in the order in which they are opened.
 */
static struct results count_with(const char *events, const struct count *values)
{
	CLEANUP(pmus_free) struct pmus pmus = { .root = scratch() };
	AUTO_VEC event_specs specs = parsed(&pmus, events);
	struct scope scope = { .root = pmus.root,
			       .launched = getpid(),
			       .cpus = { (u32[]){ 0 }, 1, 1 } };
	struct counters counters = { .scope = &scope };
	struct fake_kernel kernel = {};
	struct results results = {};
	struct error error;

	fake_kernel_enter(&kernel);
	assert_true(counters_open(&counters, &specs, &error));
	vec_each (event, &kernel.events)
		assert_int_equal(pwrite(event->fd, values++, sizeof(*values), 0), sizeof(*values));
	AUTO_HASHMAP tally counts = counters_read(&counters, nullptr);

	results_add(&results, &counters, &counts, 1000);
	counters_close(&counters);
	fake_kernel_leave(&kernel);
	return results;
}

TEST(multiplexed_counts_are_scaled)
{
	CLEANUP(results_free)
	struct results results = count_with(
		"cycles,instructions,branches",
		(struct count[]){ { 100, 1000, 250 }, { 800, 1000, 1000 }, { 0, 1000, 0 } });

	assert_int_equal(results.rows.items[0].value.mean, 400);
	assert_int_equal(result_metric(&results, &results.rows.items[1]).value, 2);
	assert_int_equal(results.rows.items[2].value.count, 0);
}

TEST(time_on_the_other_kind_of_core_is_not_multiplexing)
{
	describe_alder_lake();
	CLEANUP(results_free)
	struct results results =
		count_with("cycles", (struct count[]){ { 30, 1000, 300 }, { 70, 1000, 700 } });

	assert_string_equal(results.rows.items[0].spec.name, "cpu_atom/cycles/");
	assert_int_equal(results.rows.items[0].value.mean, 30);
	assert_int_equal(results.rows.items[1].value.mean, 70);
}
