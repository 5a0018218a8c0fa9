// SPDX-License-Identifier: GPL-2.0-or-later
/* What a cost is a share of, and what its bounds allow for that the timer cannot see. */
#include "stage.h"

static void stage_bug(struct stage *stage)
{
	const struct part *parts =
		PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 });

	stage_run(stage, 0, 1000, parts);
	stage_probes(stage, 10, 8, parts);
}

static double share_of_bug(struct stage *stage)
{
	assert_verdict(stage, VERDICT_FALSE_SHARING);
	return report_share(&stage->report, stage->report.findings.items->cost.best);
}

static double share_without_kernel_time(void)
{
	STAGE(stage);
	stage_bug(&stage);
	return share_of_bug(&stage);
}

static void stage_totals(struct stage *stage, u64 user_time, u64 system_time)
{
	sink_fact(&stage->loader.sink, "exit_status", nullptr, 0);
	sink_fact(&stage->loader.sink, "user_time", nullptr, user_time);
	sink_fact(&stage->loader.sink, "system_time", nullptr, system_time);
}

TEST(a_commands_time_in_the_kernel_counts)
{
	STAGE(stage);
	stage_bug(&stage);
	stage_totals(&stage, 2 * SECOND, 6 * SECOND);
	assert_float_equal(share_of_bug(&stage), share_without_kernel_time() / 4, 0.001);
}

TEST(user_time_without_samples_makes_no_line_look_cheaper)
{
	STAGE(stage);
	stage_bug(&stage);
	stage_totals(&stage, 20 * SECOND, 0);
	assert_float_equal(share_of_bug(&stage), share_without_kernel_time(), 0.001);
}

TEST(the_clocks_give_a_running_process_its_time_in_the_kernel)
{
	STAGE(stage);
	stage_bug(&stage);
	sink_put(&stage.loader.sink, TABLE_USAGE,
		 &(struct usage){ RUN_START, RUN_START + SECOND, 4 * SECOND });
	assert_float_equal(share_of_bug(&stage), share_without_kernel_time() / 2, 0.001);
}

static void stage_ping_pong_with_little_heat(struct stage *stage, u8 kind)
{
	const struct part *parts =
		PARTS({ ALICE, kind, .address = DATA }, { BOB, kind, .address = DATA + 8 });

	stage_run(stage, 0, 6, parts);
	stage_run(stage, 6, 1000, PARTS({ .tid = ALICE }, { .tid = BOB }));
	stage_probes(stage, 0, 4, parts);
}

TEST(a_fast_ping_pong_of_plain_stores_is_never_clean)
{
	STAGE(stage);
	stage_ping_pong_with_little_heat(&stage, READ | WRITE);
	assert_int_not_equal(stage_report(&stage)->summary.status, STATUS_CLEAN);
}

TEST(atomics_stall_in_place_so_little_heat_clears_them)
{
	STAGE(stage);
	stage_ping_pong_with_little_heat(&stage, ADD);
	assert_status(&stage, STATUS_CLEAN);
}
