// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

#include "analyze/verdict/locks.h"

static void play(struct stage *stage, const struct part *sampled, const struct part *probed)
{
	stage_run(stage, 0, 1000, sampled);
	stage_probes(stage, 100, 6, probed ?: sampled);
}

static double top_share(struct stage *stage)
{
	return report_share(stage_report(stage), stage->report.findings.items->cost.best);
}

static const struct part hammer_and_idler[] = { { ALICE, ADD, .address = DATA },
						{ .tid = BOB },
						{} };
static const struct part neighbours[] = { { ALICE, ADD, .address = DATA },
					  { BOB, ADD, .address = DATA + 8 },
					  {} };

TEST(neighbouring_fields_are_false_sharing)
{
	STAGE(stage);
	play(&stage, neighbours, nullptr);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);

	/* An uncontended atomic costs something too. */
	struct range cost = stage.report.findings.items->cost;

	assert_in_range(100 * top_share(&stage), 70, 90);
	assert_true(cost.low < cost.best && cost.best < cost.high);
	assert_int_equal(stage.report.findings.items->pairs.count, 1);
}

TEST(bytes_of_one_word_are_false_sharing)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, ADD, DATA, .size = 1 }, { BOB, ADD, DATA + 1, .size = 1 }),
	     nullptr);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

TEST(overlapping_bytes_are_true_sharing)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, WRITE, .address = DATA }, { BOB, READ, DATA + 4, .size = 4 }),
	     nullptr);
	assert_verdict(&stage, VERDICT_TRUE_SHARING);
}

TEST(a_setting_beside_a_shared_counter_is_mixed)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA }),
	     PARTS({ ALICE, ADD, .address = DATA }, { ALICE, READ, .address = DATA + 8 },
		   { BOB, ADD, .address = DATA }, { BOB, READ, .address = DATA + 8 }));
	assert_verdict(&stage, VERDICT_MIXED);
}

#define TAKE(tid) { tid, SWAP, DATA, .ip = TEXT + 1 }
#define RELEASE(tid) { tid, WRITE, DATA, .ip = TEXT + 2 }
#define PEEK(tid) { tid, READ, DATA + 8, .ip = TEXT + 3 }

TEST(data_read_under_a_lock_stays_with_it)
{
	STAGE(stage);
	play(&stage, PARTS(TAKE(ALICE), TAKE(BOB)),
	     PARTS(TAKE(ALICE), PEEK(ALICE), RELEASE(ALICE), TAKE(BOB), PEEK(BOB), RELEASE(BOB)));
	assert_verdict(&stage, VERDICT_TRUE_SHARING);
}

TEST(data_read_outside_a_lock_is_parted_from_it)
{
	STAGE(stage);
	play(&stage, PARTS(TAKE(ALICE), TAKE(BOB)),
	     PARTS(TAKE(ALICE), RELEASE(ALICE), PEEK(ALICE), TAKE(BOB), RELEASE(BOB), PEEK(BOB)));
	assert_verdict(&stage, VERDICT_MIXED);
}

TEST(lock_code_is_known_by_name)
{
	const char *const taking[] = { "pthread_mutex_lock", "__GI___lll_lock_wait", "spin_lock",
				       "sync.(*Mutex).Lock", "std::mutex::try_lock" };
	const char *const releasing[] = { "__pthread_mutex_unlock_usercnt", "SpinLock::unlock",
					  "LWLockRelease" };
	const char *const unrelated[] = { "read_block", "clock_tick", "count_lock_failures",
					  "Table<Lock>::size" };

	for (size_t i = 0; i < ARRAY_SIZE(taking); i++)
		assert_int_equal(lock_role_of_function(taking[i]), LOCK_TAKING);
	for (size_t i = 0; i < ARRAY_SIZE(releasing); i++)
		assert_int_equal(lock_role_of_function(releasing[i]), LOCK_RELEASING);
	for (size_t i = 0; i < ARRAY_SIZE(unrelated); i++)
		assert_int_equal(lock_role_of_function(unrelated[i]), LOCK_UNRELATED);
}

TEST(a_writer_seen_only_by_watchpoints_counts)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, READ, .address = DATA }, { .tid = BOB }),
	     PARTS({ ALICE, READ, .address = DATA }, { BOB, WRITE, .address = DATA + 8 }));
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_int_equal(stage.report.findings.items->lines.items->accesses.items[1].kind, WRITE);
}

TEST(heat_alone_is_clean)
{
	STAGE(stage);
	play(&stage, hammer_and_idler, nullptr);
	assert_status(&stage, STATUS_CLEAN);
	assert_says(conclusion_text(&stage.report), "in parallel for 1.00 s");
}

TEST(readers_alone_are_clean)
{
	STAGE(stage);
	play(&stage, PARTS({ ALICE, READ, .address = DATA }, { BOB, READ, .address = DATA + 8 }),
	     nullptr);
	assert_status(&stage, STATUS_CLEAN);
}

TEST(one_lucky_probe_proves_nothing_but_takes_many_to_dismiss)
{
	for (int calm = 6; calm <= 18; calm += 12) {
		STAGE(stage);
		stage_run(&stage, 0, 1000, hammer_and_idler);
		stage_probes(&stage, 100, calm, hammer_and_idler);
		stage_probes(&stage, 200, 1, neighbours);
		assert_status(&stage, calm == 18 ? STATUS_CLEAN : STATUS_INCONCLUSIVE);
	}
}

TEST(a_hot_line_that_no_probe_reached_is_unknown_whatever_else_was_found)
{
	STAGE(stage);
	stage_run(&stage, 0, 500, neighbours);
	stage_probes(&stage, 100, 6, neighbours);
	stage_run(&stage, 500, 1000,
		  PARTS({ ALICE, ADD, 2 * DATA, .ip = TEXT + 9 }, { .tid = BOB }));
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_false(stage.report.summary.conclusive);
	assert_int_equal(stage.report.summary.doubt.kind, DOUBT_UNPROBED_LINE);
	assert_in_range(100 * stage.report.summary.detection_limit, 24, 26);
}

TEST(samples_without_an_address_are_unknown)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, PARTS({ ALICE, WRITE, .halftime = true }, { .tid = BOB }));
	assert_status(&stage, STATUS_INCONCLUSIVE);
	assert_int_equal(stage.report.summary.doubt.kind, DOUBT_NO_ADDRESSES);
}

TEST(a_threshold_below_the_limit_is_not_vouched_for)
{
	STAGE(stage);
	stage.options.threshold = stage.options.min_share = 0.0005;
	play(&stage, hammer_and_idler, nullptr);
	assert_int_equal(stage_report(&stage)->summary.doubt.kind, DOUBT_THRESHOLD_TOO_LOW);
}

TEST(threads_are_told_apart_whatever_their_ids)
{
	for (u32 gap = 1; gap < 200; gap += 2) {
		STAGE(stage);
		stage_run(&stage, 0, 100,
			  PARTS({ ALICE, ADD, .address = DATA }, { .tid = ALICE + gap }));
		stage_probes(&stage, 10, 6,
			     PARTS({ ALICE, ADD, .address = DATA },
				   { ALICE + gap, WRITE, .address = DATA + 8 }));
		assert_verdict(&stage, VERDICT_FALSE_SHARING);
	}
}

TEST(tasks_that_swap_threads_share_falsely)
{
	const struct part swapped[] = { { ALICE, ADD, .address = DATA + 8 },
					{ BOB, ADD, .address = DATA },
					{} };

	STAGE(stage);
	for (u64 at = 0; at < 1000; at += 4) {
		stage_run(&stage, at, at + 4, at % 8 ? swapped : neighbours);
		if (at < 40)
			stage_probes(&stage, at, 1, at % 8 ? swapped : neighbours);
	}
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

TEST(a_line_with_two_phases_is_mixed_by_what_each_costs)
{
	const struct part counter[] = { { ALICE, ADD, .address = DATA + 16 },
					{ BOB, ADD, .address = DATA + 16 },
					{} };

	STAGE(stage);
	stage_run(&stage, 0, 750, counter);
	stage_probes(&stage, 370, 4, counter);
	stage_run(&stage, 750, 1000, neighbours);
	stage_probes(&stage, 900, 20, neighbours);
	assert_verdict(&stage, VERDICT_MIXED);

	const struct finding *finding = stage.report.findings.items;

	assert_in_range(100 * finding->false_cost.best / finding->cost.best, 20, 40);
}

TEST(a_line_that_is_only_stored_to_is_paid_for_at_other_stores)
{
	const struct part private_stores[] = { { ALICE, WRITE, 4 * DATA, .ip = TEXT + 5 },
					       { BOB, WRITE, 5 * DATA, .ip = TEXT + 5 },
					       {} };

	STAGE(stage);
	stage_run(&stage, 0, 1000, private_stores);
	for (u64 at = 0; at < 1000; at += 190)
		stage_probes(&stage, at, 1,
			     PARTS({ ALICE, WRITE, .address = DATA },
				   { BOB, WRITE, .address = DATA + 8 }));
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_true(top_share(&stage) > 0.3);
}

static const struct part alternating[] = { { ALICE, ADD, DATA, .halftime = true },
					   { BOB, ADD, DATA + 8, .halftime = true },
					   {} };
static const struct part back_to_back[] = { { ALICE, ADD, DATA, .delay = 40 * MICROSECOND },
					    { BOB, ADD, DATA + 8, .delay = 130 * MICROSECOND },
					    {} };

TEST(probes_overrule_samples_of_threads_that_take_turns)
{
	STAGE(stage);
	play(&stage, alternating,
	     PARTS({ ALICE, ADD, .address = DATA },
		   { BOB, ADD, DATA + 8, .delay = 500 * MICROSECOND }));
	assert_status(&stage, STATUS_CLEAN);
}

TEST(threads_that_come_one_right_after_the_other_may_be_working_in_step)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, alternating);
	stage_probes(&stage, 100, 20, back_to_back);
	assert_status(&stage, STATUS_INCONCLUSIVE);
}

TEST(a_few_catches_show_that_the_threads_work_in_step)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, alternating);
	stage_probes(&stage, 100, 15, back_to_back);
	stage_probes(&stage, 130, 3, neighbours);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

TEST(threads_that_are_always_on_the_line_cannot_be_taking_turns)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000,
		  PARTS({ ALICE, READ, .address = DATA }, { BOB, READ, .address = DATA + 8 }));
	stage_probes(&stage, 100, 20, back_to_back);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_true(top_share(&stage) > 0.6);
}

TEST(samples_suffice_without_watchpoints)
{
	STAGE(stage);
	sink_fact(&stage.loader.sink, "trap_cost", nullptr, 0);
	stage_run(&stage, 0, 1000, neighbours);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_says(remark_text(&stage.report.summary.notes.items[0]), "timer samples alone");
}

TEST(a_hot_line_without_watchpoints_is_inconclusive)
{
	STAGE(stage);
	sink_fact(&stage.loader.sink, "trap_cost", nullptr, 0);
	stage_run(&stage, 0, 1000, hammer_and_idler);
	assert_status(&stage, STATUS_INCONCLUSIVE);
}

TEST(threads_that_succeed_each_other_do_not_contend)
{
	STAGE(stage);
	for (u32 tick = 0; tick < 1000; tick++) {
		struct task_row task = { .time = RUN_START + tick * MILLISECOND,
					 .pid = PID,
					 .tid = 1000 + tick,
					 .parent_pid = PID };

		sink_put(&stage.loader.sink, TABLE_TASKS, &task);
		task.time += MILLISECOND / 2;
		task.change = TASK_EXIT;
		sink_put(&stage.loader.sink, TABLE_TASKS, &task);
		stage_run(&stage, tick, tick + 1,
			  PARTS({ task.tid, ADD, .address = DATA }, { .tid = BOB }));
	}
	assert_status(&stage, STATUS_CLEAN);
}

TEST(one_cpu_is_inconclusive)
{
	STAGE(stage);
	play(&stage,
	     PARTS({ ALICE, ADD, DATA, .first_cpu = true },
		   { BOB, ADD, DATA + 8, .first_cpu = true }),
	     nullptr);
	assert_status(&stage, STATUS_INCONCLUSIVE);
}

TEST(a_shared_line_that_never_ran_in_parallel_is_not_called_clean)
{
	STAGE(stage);
	stage_run(&stage, 0, 500, PARTS({ .tid = ALICE }, { .tid = BOB }));
	for (u64 at = 500; at < 1000; at += 4)
		stage_run(&stage, at, at + 4, PARTS(neighbours[at / 4 % 2]));
	assert_status(&stage, STATUS_INCONCLUSIVE);
}

TEST(few_samples_are_inconclusive_and_losses_are_stated)
{
	STAGE(stage);
	stage_run(&stage, 0, 10, hammer_and_idler);
	sink_put(&stage.loader.sink, TABLE_LOSSES, &(struct loss){ .count = 7 });
	sink_put(&stage.loader.sink, TABLE_LOSSES,
		 &(struct loss){ .count = 1, .kind = LOSS_THROTTLE });
	assert_status(&stage, STATUS_INCONCLUSIVE);
	assert_says(remark_text(&stage.report.summary.notes.items[0]), "7 samples were lost");
	assert_says(remark_text(&stage.report.summary.notes.items[1]), "throttled");
}

TEST(only_the_contended_part_of_a_run_counts)
{
	STAGE(stage);
	play(&stage, hammer_and_idler, nullptr);
	stage_probes(&stage, 700, 2, hammer_and_idler);
	stage_probes(&stage, 900, 6, neighbours);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_in_range(100 * top_share(&stage), 7, 10);
	assert_in_range(stage.report.findings.items->first / MILLISECOND, 790, 810);
}

TEST(a_time_range_keeps_evidence_from_outside_it)
{
	STAGE(stage);
	stage.options.selection.from = 500 * MILLISECOND;
	play(&stage, hammer_and_idler, neighbours);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_int_equal(stage.report.findings.items->first, 500 * MILLISECOND);
}

static void map_shared_page(struct stage *stage, u32 pid, u64 address, u8 flags)
{
	sink_put(&stage->loader.sink, TABLE_MAPPINGS,
		 &(struct mapping){ .start = address,
				    .size = 4096,
				    .inode = 9,
				    .path = "/dev/shm/x",
				    .id = pid,
				    .pid = pid,
				    .flags = flags });
}

TEST(a_line_is_known_by_its_backing)
{
	for (int flags = 0; flags <= MAPPING_SHARED; flags += MAPPING_SHARED) {
		STAGE(stage);
		u64 elsewhere = flags ? 8 * DATA : DATA;

		map_shared_page(&stage, ALICE, DATA, flags);
		map_shared_page(&stage, BOB, elsewhere, flags);
		play(&stage,
		     PARTS({ ALICE, ADD, DATA, .pid = ALICE },
			   { BOB, ADD, elsewhere + 8, .pid = BOB }),
		     nullptr);
		assert_status(&stage, flags ? STATUS_CONTENDED : STATUS_CLEAN);
	}
}

TEST(pairs_of_lines_are_judged_on_request)
{
	for (u32 size = 64; size <= 128; size *= 2) {
		STAGE(stage);
		stage.options.selection.line_size = size;
		play(&stage,
		     PARTS({ ALICE, ADD, .address = DATA }, { BOB, ADD, .address = DATA + 64 }),
		     hammer_and_idler);
		stage_probes(&stage, 200, 2,
			     PARTS({ BOB, ADD, .address = DATA + 64 }, { .tid = ALICE }));
		assert_status(&stage, size == 128 ? STATUS_CONTENDED : STATUS_CLEAN);
	}
}

TEST(breakpoints_lend_addresses_to_blind_samples)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000,
		  PARTS({ .tid = ALICE, .kind = WRITE }, { .tid = BOB, .kind = WRITE }));
	for (u64 hit = 0; hit < 8; hit++)
		vec_push(&stage.loader.recording.samples,
			 stage_sample(&neighbours[hit % 2], hit, ORIGIN_BREAKPOINT))
			->probe = 99;
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

static void scatter(struct stage *stage, u64 cells, bool interleaved)
{
	for (u64 tick = 0; tick < 1000; tick++) {
		u64 a = random_below(cells / 2), b = random_below(cells / 2);

		stage_run(
			stage, tick, tick + 1,
			PARTS({ ALICE, ADD, .address = DATA + 8 * (interleaved ? 2 * a : a) },
			      { BOB, ADD,
				.address = DATA + 8 * (interleaved ? 2 * b + 1 : cells / 2 + b) }));
	}
}

static void probe_first_line(struct stage *stage)
{
	u64 address = stage->loader.recording.samples.items->address;

	stage_probes(stage, 100, 2, PARTS({ ALICE, ADD, .address = address }, { .tid = BOB }));
}

TEST(an_interleaved_array_is_one_finding_though_no_line_is_hot)
{
	STAGE(stage);
	scatter(&stage, 1 << 16, true);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_true(top_share(&stage) > 0.6);
	assert_in_range(stage.report.findings.items->line_count, 6000, 8192);
	assert_int_equal(stage.report.findings.items->fixes.items->kind, FIX_SPLIT_IN_BLOCKS);
}

TEST(an_array_in_blocks_is_clean)
{
	STAGE(stage);
	scatter(&stage, 1 << 16, false);
	probe_first_line(&stage);
	assert_status(&stage, STATUS_CLEAN);
}

TEST(interleaving_far_beyond_the_caches_is_clean)
{
	STAGE(stage);
	scatter(&stage, 1 << 25, true);
	probe_first_line(&stage);
	assert_status(&stage, STATUS_CLEAN);
}
