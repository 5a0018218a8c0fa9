// SPDX-License-Identifier: GPL-2.0-or-later
/* The cost of locks whose sleeps were not seen, on made-up recordings. */
#include "stage_time.h"

#include "output/words/scaling.h"

/* The threads run `function` by turns of 50 ms. The other one is in Go's scheduler. */
static void stage_turns(struct stage *stage, u32 function, bool lock_is_seen)
{
	begin(stage, 1000, 0);
	for (u64 time = 0; time < 1000; time += 50) {
		u32 runner = time % 100 ? BOB : ALICE;
		u64 spin = lock_is_seen && time == 500;

		if (spin)
			run_as(stage, runner, time, time + spin, GO_LOCK, ACTIVITY_SPINNING);
		work(stage, runner, time + spin, time + 50, function);
		fall_asleep(stage, runner == BOB ? ALICE : BOB, time, SCHEDULER, CALL_TIMER, 0);
	}
	took(stage, 1000);
}

TEST(goroutines_that_take_turns_at_a_mutex_lose_their_time_to_it)
{
	STAGE(stage);

	/* Its samples have no callers, like those of a function in assembly. */
	stage_turns(&stage, SOLVE, true);

	const struct scaling_loss *loss = worst_loss(&stage, CAUSE_LOCK, 0.5);

	assert_says(loss_subject_phrase(loss), "the lock at app.c");
	assert_says(code_phrase(loss->waits.items), "compact app.c:0 via sync.(*Mutex).lockSlow");
}

TEST(a_goroutine_that_only_changes_threads_is_serial)
{
	STAGE(stage);

	stage_turns(&stage, SOLVE, false);

	const struct scaling_loss *loss = stage_report(&stage)->scaling.losses.items;

	assert_true(loss->cause == CAUSE_SERIAL || loss->cause == CAUSE_IMBALANCE);
	assert_int_equal(loss->waits.count, 0);
}

TEST(library_code_in_the_program_is_named_by_its_caller)
{
	STAGE(stage);

	stage_turns(&stage, SORT, true);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_LOCK, 0.5)),
		    "held by compact app.c:0 via sort.Ints");
}

TEST(without_switches_code_that_threads_run_by_turns_is_not_called_serial)
{
	STAGE(stage);

	begin(&stage, 1000, 0);
	work(&stage, ALICE, 0, 500, SOLVE);
	work(&stage, BOB, 500, 1000, SOLVE);
	vec_free(&stage.loader.recording.switches);
	worst_loss(&stage, CAUSE_UNSEEN_SLEEP, 0.5);
}

TEST(a_lock_takes_no_blame_for_uneven_work_beside_it)
{
	STAGE(stage);

	begin(&stage, 1500, 0);
	work(&stage, ALICE, 0, 1000, SORT);
	run_as(&stage, BOB, 0, 1, GO_LOCK, ACTIVITY_SPINNING);
	work(&stage, BOB, 1, 500, SORT);
	fall_asleep(&stage, BOB, 500, SCHEDULER, CALL_TIMER, 0);
	took(&stage, 1500);
	worst_loss(&stage, CAUSE_IMBALANCE, 0.25);
}

/* The thread keeps waking up and going back to sleep. */
static void doze(struct stage *stage, u32 tid, u64 from, u64 to)
{
	const u64 nap = 50 * MICROSECOND;

	for (u64 time = at(from); time + nap < at(to); time += nap) {
		sink_put(&stage->loader.sink, TABLE_SWITCHES,
			 &(struct switch_row){ time, 0, tid, tid % 2, SWITCH_ASLEEP });
		sink_put(&stage->loader.sink, TABLE_SWITCHES,
			 &(struct switch_row){ time + nap - 1, 0, tid, tid % 2, SWITCH_IN });
	}
}

TEST(serial_code_that_keeps_others_waking_hints_at_a_lock)
{
	STAGE(stage);

	begin(&stage, 1000, 0);
	work(&stage, ALICE, 0, 1000, SOLVE);
	doze(&stage, BOB, 0, 600);
	fall_asleep(&stage, BOB, 600, SCHEDULER, CALL_TIMER, 0);
	took(&stage, 1000);

	const struct scaling_loss *serial = vec_last(&stage_report(&stage)->scaling.losses);

	assert_int_equal(serial->cause, CAUSE_SERIAL);
	assert_says(loss_detail_text(&stage.report, serial), "kept waking up while solve ran");
}

TEST(turns_without_a_lock_in_sight_are_called_so)
{
	STAGE(stage);

	begin(&stage, 1000, 0);
	work(&stage, ALICE, 0, 500, SOLVE);
	doze(&stage, BOB, 0, 500);
	work(&stage, BOB, 500, 1000, SOLVE);
	doze(&stage, ALICE, 500, 1000);
	took(&stage, 1000);
	assert_says(loss_subject_phrase(worst_loss(&stage, CAUSE_UNSEEN_SLEEP, 0.5)),
		    "took turns, as at a lock, in solve");
}

static void stage_brief_sleeps(struct stage *stage, u32 function, u8 activity)
{
	begin(stage, 990, 10);
	work(stage, ALICE, 0, 1000, SORT);
	run_as(stage, BOB, 0, 1, function, activity);
	doze(stage, BOB, 1, 1000);
	took(stage, 1000);
}

TEST(brief_sleeps_go_to_the_lock_that_the_running_code_holds)
{
	STAGE(stage);

	stage_brief_sleeps(&stage, GO_LOCK, ACTIVITY_SPINNING);
	worst_loss(&stage, CAUSE_LOCK, 0.5);
}

TEST(brief_sleeps_beside_user_code_are_not_blamed_on_a_stray_system_call)
{
	STAGE(stage);

	stage_brief_sleeps(&stage, UNMAP, ACTIVITY_AFTER_CALL);
	assert_says(code_phrase(worst_loss(&stage, CAUSE_UNSEEN_SLEEP, 0.5)->functions.items),
		    "sort.Ints");
}

TEST(a_little_stray_blame_is_not_listed)
{
	STAGE(stage);

	begin(&stage, 1600, 0);
	work(&stage, ALICE, 0, 370, PARSE);
	work(&stage, ALICE, 370, 400, COMPACT);
	work(&stage, ALICE, 400, 1000, SOLVE);
	work(&stage, BOB, 400, 1000, SOLVE);
	took(&stage, 1600);

	AUTO_FREE char *subject = loss_subject_phrase(worst_loss(&stage, CAUSE_SERIAL, 0.2));

	assert_string_equal(subject, "parse app.c:0");
}
