// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounting of a run's time, on made-up recordings of one second on two CPUs. */
#include "stage.h"

#include "analyze/sleep/sleeps.h"
#include "os/topology.h"
#include "output/words/scaling.h"

/* Functions. A sleep's stack and site have the number of its function. */
enum {
	SOLVE = 1,
	PARSE,
	COMPACT,
	LOCK,
	BARRIER,
	RECEIVE,
	UNMAP,
	FUNCTIONS
};

static u64 address_of(u32 function)
{
	return TEXT + 16 * function;
}

static u64 at(u64 milliseconds)
{
	return RUN_START + milliseconds * MILLISECOND;
}

static void begin(struct stage *stage, u64 user, u64 system)
{
	static const char *const names[FUNCTIONS] = { "",	 "solve",     "parse",
						      "compact", "spin_lock", "team_barrier",
						      "receive", "munmap" };
	struct sink *sink = &stage->loader.sink;

	sink_fact(sink, "backend", "perf", 0);
	sink_fact(sink, "usable_cpus", NULL, 2);
	sink_fact(sink, "exit_status", NULL, 0);
	sink_fact(sink, "user_time", NULL, user * MILLISECOND);
	sink_fact(sink, "system_time", NULL, system * MILLISECOND);
	for (u32 function = SOLVE; function < FUNCTIONS; function++) {
		u64 ip = address_of(function);

		sink_put(sink, TABLE_FUNCTIONS, &(struct function_name){ ip, names[function], 1 });
		sink_put(sink, TABLE_CODE_NAMES,
			 &(struct code_name){ .ip = ip,
					      .function = names[function],
					      .file = "app.c",
					      .mapping = 1 });
		sink_put(sink, TABLE_STACKS, &(struct stack_frame){ .ip = ip + 1, .id = function });
	}
}

static void put_switch(struct stage *stage, u64 time, u32 tid, u8 change, u64 detail)
{
	sink_put(&stage->loader.sink, TABLE_SWITCHES,
		 &(struct switch_row){ at(time), detail, tid, tid % 2, change });
}

static void run_as(struct stage *stage, u32 tid, u64 from, u64 to, u32 function, u8 activity)
{
	size_t first = stage->loader.recording.samples.count;

	stage_run(stage, from, to, PARTS({ .tid = tid, .ip = address_of(function) }));
	for (size_t i = first; i < stage->loader.recording.samples.count; i++)
		stage->loader.recording.samples.items[i].activity = activity;
	put_switch(stage, from, tid, SWITCH_IN, 0);
}

static void work(struct stage *stage, u32 tid, u64 from, u64 to, u32 function)
{
	run_as(stage, tid, from, to, function, ACTIVITY_WORKING);
}

/* Until the thread next runs. */
static void fall_asleep(struct stage *stage, u32 tid, u64 from, u32 function, u8 call, u32 holder)
{
	sink_put(&stage->loader.sink, TABLE_SLEEP_SITES,
		 &(struct sleep_site){ .time = at(from),
				       .address = call == CALL_FUTEX ? DATA : 0,
				       .id = function,
				       .pid = PID,
				       .stack = function,
				       .holder = holder,
				       .call = call });
	put_switch(stage, from, tid, SWITCH_ASLEEP, 0);
	put_switch(stage, from, tid, SWITCH_SEEN, function);
}

/* Adds the rows that compare the staged run with one on one CPU. Times are milliseconds. */
static void compare_with(struct stage *stage, struct run_row narrow, u64 wide_work)
{
	const struct recording *recording = &stage->loader.recording;

	narrow.cpus = 1;
	narrow.wall_time *= MILLISECOND;
	narrow.user_time *= MILLISECOND;
	narrow.user_spinning *= MILLISECOND;
	sink_put(&stage->loader.sink, TABLE_RUNS, &narrow);
	sink_put(&stage->loader.sink, TABLE_RUNS,
		 &(struct run_row){ .wall_time = SECOND,
				    .user_time = recording_number(recording, "user_time"),
				    .system_time = recording_number(recording, "system_time"),
				    .work = wide_work,
				    .cpus = 2,
				    .recorded = true });
}

static void took(struct stage *stage, u64 time)
{
	compare_with(stage, (struct run_row){ .wall_time = time, .user_time = time }, 0);
}

/* Checks that the parts make the whole, and that the worst loss is this one. */
static const struct scaling_loss *worst_loss(struct stage *stage, enum loss_cause cause,
					     double saving)
{
	const struct scaling *scaling = &stage_report(stage)->scaling;
	double sum = scaling->useful;

	vec_each (loss, &scaling->losses) {
		sum += loss->saving.best;
		assert_true(loss->saving.low <= loss->saving.best &&
			    loss->saving.best <= loss->saving.high);
	}
	assert_float_equal(sum, 1, 1e-6);
	assert_true(scaling->losses.count > 0);
	assert_int_equal(scaling->losses.items->cause, cause);
	assert_float_equal(scaling->losses.items->saving.best, saving, 0.015);
	return scaling->losses.items;
}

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
	CLEANUP(sleep_report_free) struct sleep_report report = { 0 };

	stage_long_hold(&stage);
	states_init(&states, false);
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		states.sink.take(&states.sink, table, stage.loader.recording.tables[table].items,
				 stage.loader.recording.tables[table].count);
	analyze_sleep_rows(&report, &states, &stage.modules, &(struct sleep_options){ 0 });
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
