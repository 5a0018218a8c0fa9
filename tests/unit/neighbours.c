// SPDX-License-Identifier: GPL-2.0-or-later
/* One thread has all of a line's heat, and another comes to the line more or less often. */
#include "stage.h"

static const struct part hammer_and_idler[] = { { ALICE, ADD, .address = DATA },
						{ .tid = BOB },
						{} };

static void play(struct stage *stage, const struct part *probed)
{
	stage_run(stage, 0, 1000, hammer_and_idler);
	stage_probes(stage, 100, 6, probed);
}

/* In percent of CPU time. */
static struct range cost_beside(u64 pause)
{
	STAGE(stage);
	play(&stage,
	     PARTS({ ALICE, ADD, .address = DATA }, { BOB, WRITE, DATA + 8, .pause = pause }));
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	return range_scaled(stage.report.findings.items->cost,
			    100 * report_share(&stage.report, 1));
}

TEST(a_slow_neighbour_costs_too_little_to_report)
{
	for (u64 pause = 25 * MICROSECOND; pause < 2 * MILLISECOND; pause *= 3) {
		STAGE(stage);
		play(&stage, PARTS({ ALICE, ADD, .address = DATA },
				   { BOB, WRITE, DATA + 8, .pause = pause }));
		assert_status(&stage, STATUS_CLEAN);
	}
}

TEST(a_slow_neighbour_is_slow_though_it_loads_and_stores_back_to_back)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, ADD, DATA, .pause = 200 * MICROSECOND },
			   { BOB, READ, DATA + 8, .pause = 800 * MICROSECOND },
			   { BOB, WRITE, .address = DATA + 8 }));
	assert_status(&stage, STATUS_CLEAN);
}

TEST(two_mistimed_probes_do_not_convict_a_slow_neighbour)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, hammer_and_idler);
	stage_probes(&stage, 100, 20,
		     PARTS({ ALICE, ADD, .address = DATA },
			   { BOB, WRITE, DATA + 8, .pause = 25 * MICROSECOND }));
	stage_probes(&stage, 500, 2,
		     PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 }));
	assert_status(&stage, STATUS_CLEAN);
}

TEST(a_pause_shorter_than_a_trap_lowers_the_cost)
{
	assert_in_range(cost_beside(0).best, 30, 50);
	assert_in_range(cost_beside(4 * MICROSECOND).best, 2, 6);
}

TEST(a_pause_that_may_be_a_slower_trap_keeps_the_upper_bound)
{
	struct range cost = cost_beside(TRAP_COST / 5);

	assert_in_range(cost.best, 5, 15);
	assert_true(cost.high >= cost_beside(0).best);
}

TEST(a_slower_trap_lowers_nothing_where_both_threads_stall)
{
	const struct part *parts = PARTS({ ALICE, ADD, .address = DATA },
					 { BOB, ADD, DATA + 8, .pause = 4 * MICROSECOND });

	STAGE(stage);
	stage_run(&stage, 0, 1000, parts);
	stage_probes(&stage, 100, 6, parts);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_true(report_share(&stage.report, stage.report.findings.items->cost.best) > 0.6);
}

/* Bob's hits come as fast as Alice's by the clock. Only the time on a CPU tells of a pause. */
static void time_runs(struct stage *stage, u64 pause, bool in_one_place)
{
	sink_fact(&stage->loader.sink, "backend", "preload", 0);
	play(stage, PARTS({ ALICE, ADD, .address = DATA }, { BOB, WRITE, .address = DATA + 8 }));
	vec_each (hit, &stage->loader.recording.samples) {
		if (!hit->probe)
			continue;
		hit->period = TRAP_COST / 3 + (hit->tid == BOB ? pause : 0);
		if (hit->tid == ALICE || in_one_place)
			hit->flags |= SAMPLE_BESIDE_TRACER;
	}
}

TEST(without_perf_events_runs_in_one_place_show_a_pause)
{
	for (int in_one_place = 0; in_one_place <= 1; in_one_place++) {
		STAGE(stage);
		time_runs(&stage, 6 * MICROSECOND, in_one_place);
		assert_verdict(&stage, VERDICT_FALSE_SHARING);

		double share = report_share(&stage.report, stage.report.findings.items->cost.best);

		assert_true(in_one_place ? share < 0.05 : share > 0.3);
	}
}

TEST(a_neighbour_that_mostly_waits_elsewhere_costs_little)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, PARTS({ ALICE, ADD, .address = DATA }, { BOB, .waits = true }));
	stage_probes(&stage, 100, 6,
		     PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 }));
	assert_status(&stage, STATUS_CLEAN);
}

static double cost_of_reading(bool waits)
{
	const struct part *parts =
		PARTS({ ALICE, READ, DATA, .waits = waits }, { BOB, WRITE, .address = DATA });

	STAGE(stage);
	stage_run(&stage, 0, 1000, PARTS(parts[0], { .tid = BOB }));
	stage_probes(&stage, 100, 6, parts);
	assert_verdict(&stage, VERDICT_TRUE_SHARING);
	return stage.report.findings.items->cost.best;
}

TEST(a_loop_that_only_waits_is_not_all_contention)
{
	assert_true(cost_of_reading(true) < cost_of_reading(false) / 2);
}
