// SPDX-License-Identifier: GPL-2.0-or-later
#include "stage.h"

#include "analyze/profile/profile.h"
#include "symbols/kernel.h"

#include <math.h>

static struct sample *sampled(struct stage *stage, u64 millisecond, u32 tid, u64 address,
			      enum memory_class class, u32 latency)
{
	struct sample sample = stage_sample(&(struct part){ tid, .address = address },
					    millisecond * MILLISECOND, ORIGIN_HARDWARE);

	sample.data_source = data_source_for(class, false);
	sample.kind = data_source_kind(sample.data_source);
	sample.latency = latency;
	sample.size = 0;
	return vec_push(&stage->loader.recording.samples, sample);
}

TEST(misses_convict_a_line_that_has_no_hitm)
{
	for (enum memory_class store = STORE_HIT; store <= STORE_MISS; store++) {
		STAGE(stage);
		for (u64 tick = 0; tick < 1000; tick++) {
			sampled(&stage, tick, ALICE + tick % 2, DATA + 8 * (tick % 2), store, 0);
			sampled(&stage, tick, ALICE + tick % 2, 9 * DATA + 256 * tick,
				LOAD_LOCAL_DRAM, 300);
		}
		assert_status(&stage, store == STORE_MISS ? STATUS_CONTENDED : STATUS_CLEAN);
	}
}

TEST(lines_rank_by_latency_unless_hitms_are_asked_for)
{
	for (enum ranking ranking = RANK_BY_COST; ranking <= RANK_BY_HITM; ranking++) {
		STAGE(stage);
		stage.options.ranking = ranking;
		for (u64 tick = 0; tick < 200; tick++) {
			sampled(&stage, tick, ALICE + tick % 2, DATA,
				tick % 2 ? LOAD_LOCAL_HITM : STORE_MISS, 50);
			if (tick % 5 == 0)
				sampled(&stage, tick, ALICE + tick % 2, 2 * DATA,
					tick % 2 ? LOAD_REMOTE_HITM : STORE_MISS, 900)
					->ip++;
		}
		assert_int_equal(stage_report(&stage)->findings.count, 2);
		assert_int_equal(stage.report.findings.items->lines.items->address,
				 ranking == RANK_BY_COST ? 2 * DATA : DATA);
		assert_int_equal(stage.report.summary.counts.samples[LOAD_REMOTE_HITM], 20);
	}
}

TEST(watchpoints_supply_the_writer_that_hardware_missed)
{
	STAGE(stage);
	for (u64 tick = 0; tick < 1000; tick++)
		sampled(&stage, tick, ALICE, DATA, LOAD_LOCAL_HITM, 200);
	stage_probes(&stage, 100, 6,
		     PARTS({ ALICE, READ, .address = DATA }, { BOB, WRITE, .address = DATA + 8 }));
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

/* Each sample stands for `period` accesses. Alice waits for the line, which Bob writes. */
static void fight_seen_by_pmu(struct stage *stage, u64 address, u64 period)
{
	for (u64 tick = 0; tick < 1000; tick++) {
		sampled(stage, tick, ALICE, address, LOAD_LOCAL_HITM, 200)->period = period;
		sampled(stage, tick, BOB, address + 8, STORE_MISS, 0)->period = period;
	}
}

TEST(without_a_timer_transfers_count_only_if_they_can_have_taken_time)
{
	for (u64 period = 1; period <= 1000; period *= 1000) {
		STAGE(stage);
		sink_fact(&stage.loader.sink, "hardware_sample_rate", nullptr, 1000);
		for (u64 tick = 0; tick < 1000; tick++) {
			u32 tid = ALICE + tick % 2;
			u64 word = 8 * (tick % 2);

			sampled(&stage, tick, tid, tid * DATA, STORE_HIT, 0)->period = 100000;
			if (tick % 25 == 0) {
				sampled(&stage, tick, tid, DATA + word, LOAD_LOCAL_HITM, 200)
					->period = period;
				sampled(&stage, tick, tid, DATA + word, STORE_MISS, 0)->period =
					period;
			}
		}
		assert_status(&stage, period == 1 ? STATUS_CLEAN : STATUS_CONTENDED);
	}
}

TEST(a_thread_whose_stores_all_hit_is_active)
{
	STAGE(stage);
	for (u64 tick = 0; tick < 1000; tick++)
		sampled(&stage, tick, ALICE + tick % 2, DATA + 256 * (tick % 2), STORE_HIT, 0);
	sampled(&stage, 999, ALICE, 9 * DATA, LOAD_LOCAL_DRAM, 300);
	assert_status(&stage, STATUS_CLEAN);
	assert_int_equal(stage.report.summary.active_threads, 2);
}

/* Their loads find the line in the second-level cache that they share, which is no miss. */
TEST(stores_convict_a_line_that_e_cores_of_one_cluster_fight_over)
{
	STAGE(stage);
	for (u64 tick = 0; tick < 1000; tick++) {
		u32 tid = ALICE + tick % 2;
		u64 address = DATA + 8 * (tick % 2);

		sampled(&stage, tick, tid, address, LOAD_L2, 40);
		sample_make_store(sampled(&stage, tick, tid, address, LOAD_L2, 40));
	}
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
}

TEST(beside_the_timer_a_pmu_adds_counts_and_changes_no_share)
{
	const struct part *parts = PARTS({ ALICE, ADD, .address = DATA, .halftime = true },
					 { BOB, ADD, .address = DATA + 8, .halftime = true });
	STAGE(alone);
	STAGE(both);

	stage_run(&alone, 0, 1000, parts);
	stage_probes(&alone, 100, 6, parts);
	stage_run(&both, 0, 1000, parts);
	stage_probes(&both, 100, 6, parts);
	fight_seen_by_pmu(&both, DATA, 5000);
	assert_verdict(&alone, VERDICT_FALSE_SHARING);
	assert_verdict(&both, VERDICT_FALSE_SHARING);

	const struct report_line *line = both.report.findings.items->lines.items;

	assert_true(both.report.summary.has_hardware && !both.report.summary.by_latency);
	assert_true(both.report.summary.weight == alone.report.summary.weight);
	assert_true(line->cost == alone.report.findings.items->lines.items->cost);
	assert_int_equal(line->counts.samples[LOAD_LOCAL_HITM], 1000);
}

TEST(a_pmu_proves_a_line_that_was_never_probed_and_shows_its_writer)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, PARTS({ ALICE, READ, .address = DATA }, { .tid = BOB }));
	fight_seen_by_pmu(&stage, DATA, 10000);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);
	assert_int_equal(stage.report.findings.items->lines.items->evidence, EVIDENCE_HARDWARE);
	assert_int_equal(stage.report.findings.items->pairs.count, 1);
}

TEST(rare_transfers_do_not_convict_a_line_that_is_hot_with_hits)
{
	const struct part *readers =
		PARTS({ ALICE, READ, .address = DATA }, { BOB, READ, .address = DATA });
	STAGE(stage);

	stage_run(&stage, 0, 1000, readers);
	stage_probes(&stage, 100, 20, readers);
	fight_seen_by_pmu(&stage, DATA, 1);
	assert_status(&stage, STATUS_CLEAN);
}

TEST(transfers_on_a_line_that_takes_no_time_leave_a_run_clean)
{
	STAGE(stage);
	stage_run(&stage, 0, 1000, PARTS({ .tid = ALICE }, { .tid = BOB }));
	fight_seen_by_pmu(&stage, DATA, 1);
	assert_status(&stage, STATUS_CLEAN);
}

TEST(beside_the_timer_a_single_hitm_is_listed_on_request)
{
	STAGE(stage);
	stage.options.shows_all = true;
	stage_run(&stage, 0, 1000, PARTS({ .tid = ALICE }, { .tid = BOB }));
	sampled(&stage, 500, ALICE, DATA + 8, LOAD_LOCAL_HITM, 200);
	assert_status(&stage, STATUS_CLEAN);
	assert_int_equal(stage.report.other_lines.count, 1);

	const struct report_access *access = stage.report.other_lines.items->accesses.items;

	assert_int_equal(access->offset, 8);
	assert_int_equal(access->counts.latency[LOAD_LOCAL_HITM], 200);
}

TEST(lines_of_the_kernel_cost_what_their_transfers_take)
{
	const u64 in_kernel = 0xffff888000001000;

	for (u64 period = 1; period <= 10000; period *= 10000) {
		STAGE(stage);
		stage_run(&stage, 0, 1000, PARTS({ .tid = ALICE }, { .tid = BOB }));
		fight_seen_by_pmu(&stage, in_kernel, period);
		assert_status(&stage, period == 1 ? STATUS_CLEAN : STATUS_CONTENDED);
	}
}

TEST(nodes_come_from_physical_addresses_or_pages)
{
	STAGE(stage);
	struct sink *sink = &stage.loader.sink;

	stage.options.wants_traffic = true;
	sink_put(sink, TABLE_CPUS, &(struct cpu_row){ 0, 0 });
	sink_put(sink, TABLE_CPUS, &(struct cpu_row){ 1, 1 });
	sink_put(sink, TABLE_MEMORY, &(struct memory_range){ 1 << 30, 1 << 30, 1 });
	sink_put(sink, TABLE_PAGES, &(struct page_node){ RUN_START, DATA, PID, 1 });
	sink_put(sink, TABLE_PAGES,
		 &(struct page_node){ RUN_START + 50 * MILLISECOND, DATA, PID, 0 });
	for (u64 tick = 0; tick < 80; tick++) {
		sampled(&stage, tick, ALICE, DATA, LOAD_L2, 10); /* on CPU 1 */
		sampled(&stage, tick, BOB, 5 * DATA, LOAD_L2, 10)->physical = (1 << 30) + 64;
	}

	const struct numa *numa = &stage_report(&stage)->numa;

	assert_int_equal(numa_samples(numa, 1, 1), 50);
	assert_int_equal(numa_samples(numa, 1, 0), 30);
	assert_int_equal(numa_samples(numa, 0, 1), 80);
	assert_int_equal(stage.report.memory.remote_objects.items->sums.remote_samples, 110);
}

TEST(kernel_symbols_reach_to_the_next)
{
	char text[] =
		"ffffffff81000000 T _text\nffffffff81000000 T startup\nffffffff81000100 t spin\t[module]\n0000000000000000 A hidden\n";
	AUTO_FCLOSE FILE *listing = fmemopen(text, strlen(text), "r");
	CLEANUP(pool_free) struct pool strings = {};
	struct module kernel = { .symbols_sought = true };

	kernel_read_symbols(listing, &strings, &kernel.symbols);
	assert_string_equal(module_symbol(&kernel, 0xffffffff810000ff)->name, "startup");
	assert_string_equal(module_symbol(&kernel, 0xffffffff81000100)->name, "spin");
	assert_null(module_symbol(&kernel, 0));
	vec_free(&kernel.symbols);
}

enum {
	LONG_RUN_SAMPLES = 300000,
	LONG_RUN_LATENCY = 900
};

/* A line that is fought over in the first half of the run and merely used in the second. */
static void stage_long_run(struct stage *stage)
{
	for (u64 i = 0; i < LONG_RUN_SAMPLES; i++) {
		bool fights = i < LONG_RUN_SAMPLES / 2;
		enum memory_class class = i % 4 < 2 ? LOAD_LOCAL_HITM : STORE_MISS;

		sampled(stage, 0, ALICE + i % 2, DATA + 8 * (i % 2), fights ? class : LOAD_L1,
			fights ? LONG_RUN_LATENCY : 1)
			->time += i * (SECOND / LONG_RUN_SAMPLES);
		if (!fights)
			sampled(stage, 0, ALICE, 9 * DATA, LOAD_LOCAL_DRAM, LONG_RUN_LATENCY - 1)
				->time += i * (SECOND / LONG_RUN_SAMPLES);
		/* A writer that is seen just once, in a batch that is folded. */
		if (i == 100)
			sampled(stage, 0, BOB, DATA + 32, STORE_MISS, LONG_RUN_LATENCY)->time +=
				i * (SECOND / LONG_RUN_SAMPLES);
	}
}

TEST(folded_samples_keep_their_counts_and_their_times)
{
	STAGE(stage);
	stage_long_run(&stage);
	assert_verdict(&stage, VERDICT_FALSE_SHARING);

	const struct finding *finding = stage.report.findings.items;
	const struct report_line *line = finding->lines.items;

	assert_int_equal(line->counts.samples[LOAD_LOCAL_HITM], LONG_RUN_SAMPLES / 4);
	assert_int_equal(line->counts.latency[LOAD_LOCAL_HITM],
			 LONG_RUN_SAMPLES / 4 * LONG_RUN_LATENCY);
	assert_int_equal(line->accesses.count, 3);
	assert_int_equal(line->accesses.items[0].samples, LONG_RUN_SAMPLES / 2);
	assert_int_equal(line->accesses.items[2].samples, 1);
	assert_true(fabs(report_share(&stage.report, finding->cost.best) - 0.5) < 0.001);
	assert_true(finding->timeline[TIME_SLOTS / 2 - 2] > 0.99);
	assert_true(finding->timeline[TIME_SLOTS / 2 + 2] < 0.01);
}

TEST(a_long_run_holds_only_some_of_a_line)
{
	const struct selection whole = {};
	CLEANUP(profile_free) struct profile profile;

	STAGE(stage);
	stage_long_run(&stage);
	stage_load(&stage);
	profile_build(&profile, &stage.loader, &whole, nullptr);
	assert_int_equal(profile.lines.count, 1);
	assert_true(profile.lines.items->count < LONG_RUN_SAMPLES / 3);
}
