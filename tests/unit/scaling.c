// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounting of a run's time, on made-up recordings of one second on two CPUs. */
#include "stage_time.h"

#include "analyze/sleep/sleeps.h"
#include "os/topology.h"
#include "output/words/scaling.h"

TEST(a_serial_phase_is_named_by_its_function)
{
	STAGE(stage);

	begin(&stage, 1600, 0);
	work(&stage, ALICE, 0, 400, PARSE);
	work(&stage, ALICE, 400, 1000, SOLVE);
	work(&stage, BOB, 400, 1000, SOLVE);
	took(&stage, 1600);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_SERIAL, 0.2)), "parse");
	assert_says(scaling_headline(&stage.report), "1.6x faster on 2 CPUs");
}

TEST(a_brief_serial_part_of_each_round_is_not_blamed_on_the_parallel_part)
{
	STAGE(stage);

	begin(&stage, 1750, 0);
	for (u64 round = 0; round < 1000; round += 4) {
		work(&stage, ALICE, round, round + 3, SOLVE);
		work(&stage, BOB, round, round + 3, SOLVE);
		work(&stage, ALICE, round + 3, round + 4, PARSE);
		fall_asleep(&stage, BOB, round + 3, BARRIER, CALL_FUTEX, 0);
	}
	took(&stage, 1750);
	assert_string_equal(worst_loss(&stage, CAUSE_SERIAL, 0.125)->functions.items->name,
			    "parse");
}

TEST(sleeping_and_spinning_at_a_barrier_are_both_imbalance)
{
	for (int spins = 0; spins < 2; spins++) {
		STAGE(stage);

		begin(&stage, spins ? 2000 : 1300, 0);
		work(&stage, ALICE, 0, 1000, SOLVE);
		work(&stage, BOB, 0, 300, SOLVE);
		if (spins)
			run_as(&stage, BOB, 300, 1000, BARRIER, ACTIVITY_SPINNING);
		else
			fall_asleep(&stage, BOB, 300, BARRIER, CALL_FUTEX, 0);
		took(&stage, 1300);

		const struct scaling_loss *loss = worst_loss(&stage, CAUSE_IMBALANCE, 0.35);

		assert_string_equal(loss->functions.items->name, "solve");
		assert_string_equal(loss->waits.items->name, "team_barrier");
		assert_float_equal(loss->spinning, spins ? 0.35 : 0, 0.015);
	}
}

static void stage_long_hold(struct stage *stage)
{
	begin(stage, 1400, 0);
	work(stage, ALICE, 0, 400, SOLVE);
	work(stage, BOB, 0, 400, SOLVE);
	work(stage, ALICE, 400, 1000, COMPACT);
	fall_asleep(stage, BOB, 400, LOCK, CALL_FUTEX, ALICE);
}

TEST(a_lock_names_its_holder_and_its_waiter)
{
	STAGE(stage);

	stage_long_hold(&stage);
	took(&stage, 1400);

	const struct scaling_loss *loss = worst_loss(&stage, CAUSE_LOCK, 0.3);

	assert_says(loss_subject_phrase(loss), "held by compact");
	assert_int_equal(loss->holders.items[0], ALICE);
	assert_int_equal(loss->waiters.items[0], BOB);
	assert_in_range(loss->held, 590 * MILLISECOND, 610 * MILLISECOND);
}

TEST(catching_up_after_an_unfair_lock_is_the_cost_of_the_lock)
{
	STAGE(stage);

	begin(&stage, 1000, 0);
	work(&stage, ALICE, 0, 400, COMPACT);
	fall_asleep(&stage, BOB, 0, COMPACT, CALL_FUTEX, ALICE);
	fall_asleep(&stage, ALICE, 400, BARRIER, CALL_FUTEX, 0);
	/* Bob has more to do than Alice had, and the lock is not to blame for that. */
	work(&stage, BOB, 400, 1000, COMPACT);
	took(&stage, 1000);
	worst_loss(&stage, CAUSE_LOCK, 0.4);
}

TEST(the_sleep_report_sums_a_lock_and_names_its_holder)
{
	STAGE(stage);
	CLEANUP(states_free) struct states states;
	CLEANUP(sleep_report_free) struct sleep_report report = {};

	stage_long_hold(&stage);
	states_init(&states, false);
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		states.sink.take(&states.sink, table, stage.loader.recording.tables[table].items,
				 stage.loader.recording.tables[table].count);
	analyze_sleep_rows(&report, &states, &stage.modules, &(struct sleep_options){});
	assert_int_equal(report.locks.count, 1);
	assert_float_equal(report.locks.items->time / SECOND, 0.6, 1e-3);
	assert_int_equal(report.locks.items->holders.items->key, ALICE);
}

TEST(spinning_on_one_cpu_is_not_useful_work)
{
	STAGE(stage);

	begin(&stage, 2000, 0);
	work(&stage, ALICE, 0, 1000, COMPACT);
	run_as(&stage, BOB, 0, 1000, LOCK, ACTIVITY_SPINNING_ON_LOCK);
	compare_with(
		&stage,
		(struct run_row){ .wall_time = 2000, .user_time = 2000, .user_spinning = 1000 }, 0);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_LOCK, 0.5)), "held by compact");
	assert_int_equal(stage.report.scaling.losses.count, 1);
}

TEST(waiting_for_input_is_its_own_kind)
{
	STAGE(stage);

	begin(&stage, 600, 0);
	work(&stage, ALICE, 0, 300, SOLVE);
	work(&stage, BOB, 0, 300, SOLVE);
	fall_asleep(&stage, ALICE, 300, RECEIVE, CALL_IO, 0);
	fall_asleep(&stage, BOB, 300, BARRIER, CALL_FUTEX, 0);
	took(&stage, 600);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_IO, 0.7)), "receive");
}

TEST(a_thread_that_only_ever_waits_for_input_takes_no_blame)
{
	STAGE(stage);

	begin(&stage, 1000, 0);
	work(&stage, ALICE, 0, 1000, PARSE);
	fall_asleep(&stage, BOB, 0, RECEIVE, CALL_IO, 0);
	took(&stage, 1000);
	worst_loss(&stage, CAUSE_SERIAL, 0.5);
}

TEST(extra_time_in_the_kernel_goes_to_its_calls)
{
	STAGE(stage);

	begin(&stage, 800, 1200);
	run_as(&stage, ALICE, 0, 1000, UNMAP, ACTIVITY_AFTER_CALL);
	run_as(&stage, BOB, 0, 1000, UNMAP, ACTIVITY_AFTER_CALL);
	took(&stage, 800);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_KERNEL, 0.6)), "munmap");
}

TEST(a_run_in_the_kernel_is_not_told_to_keep_busy)
{
	STAGE(stage);

	begin(&stage, 20, 1900);
	run_as(&stage, ALICE, 0, 10, UNMAP, ACTIVITY_AFTER_CALL);
	assert_says(conclusion_text(stage_report(&stage)), "in the kernel");
	assert_float_equal(stage.report.scaling.losses.items->saving.low, 0, 1e-9);
}

static void stage_two_busy_threads(struct stage *stage)
{
	begin(stage, 2000, 0);
	work(stage, ALICE, 0, 1000, SOLVE);
	work(stage, BOB, 0, 1000, PARSE);
}

TEST(extra_time_without_a_cause_is_other_and_names_what_grew)
{
	STAGE(stage);

	stage_two_busy_threads(&stage);
	took(&stage, 1400);
	sink_put(&stage.loader.sink, TABLE_BASELINE,
		 &(struct baseline_row){ "solve", 1000, false });
	sink_put(&stage.loader.sink, TABLE_BASELINE, &(struct baseline_row){ "parse", 400, false });

	const struct scaling_loss *loss = worst_loss(&stage, CAUSE_DEARER_CODE, 0.3);

	assert_int_equal(loss->functions.count, 1);
	assert_string_equal(loss->functions.items->name, "parse");
}

TEST(a_finding_gets_the_measured_cost)
{
	const struct part *parts =
		PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 8 });
	STAGE(stage);

	begin(&stage, 2000, 0);
	stage_run(&stage, 0, 1000, parts);
	stage_probes(&stage, 100, 8, parts);
	took(&stage, 600);
	assert_int_equal(worst_loss(&stage, CAUSE_FALSE_SHARING, 0.7)->finding, 0);
}

TEST(the_doubled_cpu_time_of_a_timed_program_is_no_loss)
{
	STAGE(stage);

	stage_two_busy_threads(&stage);
	took(&stage, 1000);
	assert_int_equal(stage_report(&stage)->scaling.losses.count, 0);
	assert_int_equal(stage.report.scaling.notes.items->kind, NOTE_FIXED_TIME);
}

/* The threads solve for 0.3 s, and then fight over a line while they parse. */
static void stage_fight_after_work(struct stage *stage, u64 solving_on_one_cpu)
{
	const struct part *parts =
		PARTS({ ALICE, ADD, .address = DATA, .ip = address_of(PARSE) },
		      { BOB, ADD, .address = DATA + 8, .ip = address_of(PARSE) });

	begin(stage, 2000, 0);
	work(stage, ALICE, 0, 300, SOLVE);
	work(stage, BOB, 0, 300, SOLVE);
	stage_run(stage, 300, 1000, parts);
	stage_probes(stage, 400, 8, parts);
	sink_put(&stage->loader.sink, TABLE_BASELINE,
		 &(struct baseline_row){ "solve", solving_on_one_cpu, false });
	sink_put(&stage->loader.sink, TABLE_BASELINE,
		 &(struct baseline_row){ "parse", 1000 - solving_on_one_cpu, false });
}

TEST(a_program_that_gains_nothing_is_not_taken_for_a_timed_one)
{
	STAGE(same_work);
	STAGE(timed);

	stage_fight_after_work(&same_work, 600);
	took(&same_work, 1000);
	worst_loss(&same_work, CAUSE_FALSE_SHARING, 0.5);
	assert_says(scaling_headline(&same_work.report), "no faster on 2 CPUs");

	stage_fight_after_work(&timed, 300);
	took(&timed, 1000);
	assert_int_equal(stage_report(&timed)->scaling.notes.items->kind, NOTE_FIXED_TIME);
}

TEST(more_kernel_time_on_one_cpu_does_not_hide_a_finding)
{
	STAGE(stage);

	stage_fight_after_work(&stage, 600);
	compare_with(
		&stage,
		(struct run_row){ .wall_time = 2000, .user_time = 1000, .system_time = SECOND }, 0);
	worst_loss(&stage, CAUSE_FALSE_SHARING, 0.5);
}

TEST(the_work_done_makes_timed_runs_comparable)
{
	STAGE(stage);

	stage_two_busy_threads(&stage);
	compare_with(&stage, (struct run_row){ .wall_time = 1000, .user_time = 1000, .work = 100 },
		     150);
	worst_loss(&stage, CAUSE_DEARER_CODE, 0.25);
	assert_says(scaling_headline(&stage.report), "1.5x faster");
}

TEST(a_run_that_was_cut_off_is_no_measure)
{
	STAGE(stage);

	stage_two_busy_threads(&stage);
	compare_with(&stage,
		     (struct run_row){ .wall_time = 4500,
				       .user_time = 4500,
				       .user_spinning = 4490,
				       .cut_off = true },
		     0);
	assert_int_equal(stage_report(&stage)->scaling.basis, SCALING_ESTIMATED);
	assert_int_equal(stage.report.scaling.losses.count, 0);
	assert_int_equal(stage.report.scaling.notes.items->kind, NOTE_NARROW_RUN_CUT_OFF);
}

TEST(without_switches_the_cause_of_a_sleep_is_not_guessed)
{
	STAGE(stage);

	begin(&stage, 1300, 0);
	work(&stage, ALICE, 0, 1000, SOLVE);
	work(&stage, BOB, 0, 300, SOLVE);
	vec_free(&stage.loader.recording.switches);
	worst_loss(&stage, CAUSE_UNSEEN_SLEEP, 0.35);
}

TEST(polled_sums_stand_in_for_switches)
{
	STAGE(stage);

	stage_long_hold(&stage);
	vec_free(&stage.loader.recording.switches);
	sink_fact(&stage.loader.sink, "sched_source", "proc", 0);
	put_switch(&stage, 0, ALICE, SWITCH_BORN, 0);
	put_switch(&stage, 0, BOB, SWITCH_BORN, 0);
	for (u64 time = 4; time <= 1000; time += 4) {
		sink_put(&stage.loader.sink, TABLE_TOTALS,
			 &(struct totals_row){ at(time), time * MILLISECOND, .tid = ALICE });
		sink_put(
			&stage.loader.sink, TABLE_TOTALS,
			&(struct totals_row){ at(time), MIN(time, 400) * MILLISECOND, .tid = BOB });
		if (time >= 400)
			put_switch(&stage, time, BOB, SWITCH_SEEN, LOCK);
	}
	took(&stage, 1400);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_LOCK, 0.3)), "held by compact");
}

TEST(whole_cores_are_used_before_their_siblings)
{
	u32_vec cpus = { (u32[]){ 0, 1, 2, 3, 5 }, 5, 5 };
	static const char *const siblings[] = { "0-1", "0-1", "2-3", "2-3", "4-5", "4-5" };

	for (size_t cpu = 0; cpu < ARRAY_SIZE(siblings); cpu++) {
		AUTO_FREE char *path =
			format("sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);

		scratch_file(path, siblings[cpu]);
	}
	order_cpus_by_core(scratch(), &cpus);
	assert_memory_equal(cpus.items, ((u32[]){ 0, 2, 5, 1, 3 }), 5 * sizeof(u32));
}
