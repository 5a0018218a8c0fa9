// SPDX-License-Identifier: GPL-2.0-or-later
/* What a long watch keeps, and what it forgets. */
#include "analyze/profile/replay.h"
#include "output/text/metrics.h"
#include "unit.h"
#include "util/clock.h"
#include "watch/watch.h"

enum {
	SERVER = 100,
	WORKER = 101,
	SERVER_CODE = 0x400000,
	JIT_CODE = 0x7000000,
	PAGE = 4096
};

struct world {
	struct sink *out;
	u32 last_mapping, last_frame, last_pid;
};

static void add_task(struct world *world, u64 time, u8 change, u32 pid, u32 tid, u32 parent)
{
	sink_put(world->out, TABLE_TASKS,
		 &(struct task_row){ .time = time,
				     .name = change == TASK_EXEC ? "server" : "",
				     .pid = pid,
				     .tid = tid,
				     .parent_pid = parent,
				     .parent_tid = parent,
				     .change = change });
}

static void add_code(struct world *world, u64 time, u32 pid, u64 start, u64 size, const char *path)
{
	sink_put(world->out, TABLE_MAPPINGS,
		 &(struct mapping){ .time = time,
				    .start = start,
				    .size = size,
				    .path = path,
				    .id = ++world->last_mapping,
				    .pid = pid,
				    .flags = MAPPING_EXECUTABLE });
}

static void add_sample(struct world *world, u64 time, u32 pid, u32 tid, u32 probe)
{
	u32 outer = ++world->last_frame, inner = ++world->last_frame;

	sink_put(world->out, TABLE_STACKS, &(struct stack_frame){ SERVER_CODE + 8, outer, 0 });
	sink_put(world->out, TABLE_STACKS, &(struct stack_frame){ SERVER_CODE + 16, inner, outer });
	sink_put(world->out, TABLE_SAMPLES,
		 &(struct sample){ .time = time,
				   .ip = SERVER_CODE,
				   .period = MILLISECOND,
				   .pid = pid,
				   .tid = tid,
				   .probe = probe,
				   .stack = inner });
}

static struct world start_server(struct history *history)
{
	struct world world = { .out = &history->rows.sink, .last_pid = 1000 };

	sink_fact(world.out, "start_time", nullptr, SECOND);
	add_task(&world, SECOND + 1, TASK_EXEC, SERVER, SERVER, 0);
	add_code(&world, SECOND + 2, SERVER, SERVER_CODE, 3ULL * PAGE, "server");
	add_task(&world, SECOND + 3, TASK_START, SERVER, WORKER, SERVER);
	return world;
}

/* A process, a thread, a library, a piece of generated code and a heap object come and go. */
static void churn_once(struct world *world, u64 time)
{
	u32 child = ++world->last_pid, thread = ++world->last_pid;
	AUTO_FREE char *library = format("library-%u", child);
	struct allocation object = { .time = time, .address = time, .size = 8, .pid = SERVER };

	add_task(world, time + 1, TASK_START, child, child, SERVER);
	add_task(world, time + 2, TASK_START, SERVER, thread, SERVER);
	add_code(world, time + 3, child, JIT_CODE, PAGE, library);
	add_code(world, time + 3, SERVER, JIT_CODE + random_below(8) * PAGE, PAGE, "//anon");
	sink_put(world->out, TABLE_ALLOCATIONS, &object);
	add_sample(world, time + 4, child, child, 0);
	add_sample(world, time + 5, SERVER, WORKER, 0);
	object.freed = time + 6;
	sink_put(world->out, TABLE_ALLOCATIONS, &object);
	add_task(world, time + 7, TASK_EXIT, child, child, 0);
	add_task(world, time + 8, TASK_EXIT, SERVER, thread, 0);
}

TEST(six_hours_of_watching_take_no_more_room_than_minutes)
{
	const u64 step = 2 * SECOND, interval = 60 * SECOND;
	CLEANUP(watch_free) struct watch watch = {};
	CLEANUP(session_free) struct session session = { .began = SECOND };
	size_t early_bytes = 0, early_strings = 0;

	watch_begin(&watch);

	struct world world = start_server(&watch.history);

	for (u64 time = step; time <= 360 * interval; time += step) {
		churn_once(&world, time);
		if (time % interval)
			continue;

		CLEANUP(look_free)
		struct look look = watch_look(&watch, &session, time + SECOND, false);

		assert_int_equal(look.cpu_time, 2 * interval / step * MILLISECOND);
		if (time == 5 * interval) {
			early_bytes = history_bytes(&watch.history);
			early_strings = watch.history.rows.strings.strings.count;
		}
	}
	assert_in_range(history_bytes(&watch.history), 1, early_bytes);
	assert_in_range(watch.history.rows.strings.strings.count, 1, early_strings);
}

static const char *path_at(const struct recording *rows, const struct sample *sample, u64 address)
{
	CLEANUP(replay_free) struct replay replay = { .recording = rows };
	const struct mapping *mapping =
		process_mapping(replay_process(&replay, sample->time, sample->pid), address);

	return mapping ? mapping->path : "";
}

TEST(a_part_of_the_history_stands_alone)
{
	enum {
		SHELL = 200,
		DAEMON,
		PASSER_BY
	};
	CLEANUP(history_free) struct history history;

	history_init(&history);

	struct world world = start_server(&history);

	add_code(&world, 2 * SECOND, SERVER, SERVER_CODE + PAGE, PAGE, "replaced");
	add_code(&world, 3 * SECOND, SERVER, SERVER_CODE + PAGE, PAGE, "patch");
	add_sample(&world, 4 * SECOND, SERVER, WORKER, 0);
	/* The daemon has its mappings by way of a shell that was never sampled. */
	add_task(&world, 11 * SECOND, TASK_START, SHELL, SHELL, SERVER);
	add_task(&world, 12 * SECOND, TASK_START, DAEMON, DAEMON, SHELL);
	add_task(&world, 13 * SECOND, TASK_EXIT, SHELL, SHELL, 0);
	add_task(&world, 13 * SECOND, TASK_START, PASSER_BY, PASSER_BY, SERVER);
	add_task(&world, 14 * SECOND, TASK_EXIT, PASSER_BY, PASSER_BY, 0);
	add_sample(&world, 20 * SECOND, DAEMON, DAEMON, 0);

	/* First the forks are replayed, and then they are a part of the state at the start. */
	for (u64 start = 10 * SECOND; start < 20 * SECOND; start += 5 * SECOND) {
		const struct recording *rows = &history.rows;

		history_forget(&history, start);
		assert_int_equal(history_start(&history), start);
		assert_int_equal(rows->samples.count, 1);
		assert_int_equal(rows->stacks.count, 2);
		assert_string_equal(path_at(rows, rows->samples.items, SERVER_CODE), "server");
		assert_string_equal(path_at(rows, rows->samples.items, SERVER_CODE + PAGE),
				    "patch");
		assert_string_equal(path_at(rows, rows->samples.items, SERVER_CODE + 2 * PAGE),
				    "server");
		vec_each (mapping, &rows->mappings)
			assert_string_not_equal(mapping->path, "replaced");
		vec_each (task, &rows->tasks) {
			assert_int_not_equal(task->tid, PASSER_BY);
			if (task->tid == WORKER)
				assert_string_equal(task->name, "server");
		}
	}
}

TEST(probes_outlast_samples)
{
	CLEANUP(history_free) struct history history;
	CLEANUP(recording_free) struct recording part;

	history_init(&history);
	recording_init(&part);

	struct world world = start_server(&history);

	add_sample(&world, 2 * SECOND, SERVER, WORKER, 1);
	add_sample(&world, 5 * SECOND, SERVER, WORKER, 0);
	add_sample(&world, 5 * SECOND, SERVER, WORKER, 2);
	history_copy(&history, (struct horizon){ .samples = 9 * SECOND, .probes = 3 * SECOND },
		     &part.sink);
	assert_int_equal(part.samples.count, 1);
	assert_int_equal(part.samples.items->probe, 2);
}

TEST(a_thread_whose_exit_was_lost_is_ended)
{
	const u32 nobody = INT32_MAX; /* beyond the kernel's limit on ids */
	CLEANUP(recording_free) struct recording rows;
	CLEANUP(live_free) struct live_state live;

	recording_init(&rows);
	live_init(&live, arch_of_host(), &rows.sink);
	spaces_thread(&live.spaces, getpid(), getpid());
	spaces_thread(&live.spaces, nobody, nobody);
	spaces_process(&live.spaces, nobody - 1);
	for (u64 minute = 1; minute <= 3; minute++)
		live_sweep(&live, minute * 60 * SECOND);
	assert_int_equal(live.spaces.processes.count, 1);
	assert_int_equal(rows.tasks.count, 1);
	assert_int_equal(rows.tasks.items->tid, nobody);
}

static void lose_a_second(struct lost_time *lost, const char *key, u64 wall_clock)
{
	const struct finding finding = { .key = key, .verdict = VERDICT_FALSE_SHARING };
	CLEANUP(look_free) struct look look = { .wall_clock = wall_clock, .cpu_time = 2 * SECOND };

	vec_push(&look.set.findings, { .finding = &finding, .share = 0.5 });
	lost_time_add(lost, &look);
}

TEST(metrics_are_escaped_and_bounded)
{
	CLEANUP(lost_time_free) struct lost_time lost = {};
	AUTO_FREE char *text = nullptr;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	for (int i = 0; i < MAX_COUNTED_FINDINGS + 7; i++) {
		AUTO_FREE char *key = format("say \"%d\\\"", i);

		lose_a_second(&lost, key, SECOND);
	}
	print_metrics(out, "a\nb", &lost, &(struct look){});
	fclose(out);
	assert_contains(
		text,
		"{target=\"a\\\\x0ab\",finding=\"say \\\"0\\\\\\\"\",verdict=\"false-sharing\"} 1.000\n");
	assert_contains(text, "finding=\"(other)\",verdict=\"false-sharing\"} 7.000\n");
	assert_int_equal(lost.findings.count, MAX_COUNTED_FINDINGS);
	lose_a_second(&lost, "newcomer", 7200 * SECOND);
	assert_int_equal(lost.findings.count, 1);
}

TEST(a_trend_ends_when_it_has_been_flat_for_its_length)
{
	AUTO_VEC trend_vec trends = {};

	trends_add(&trends, "stats.in", 0.5);
	for (int i = 1; i < TREND_LENGTH; i++)
		trends_advance(&trends);
	assert_float_equal(trends_find(&trends, "stats.in").shares[0], 0.5, 1e-6);
	trends_advance(&trends);
	assert_int_equal(trends.count, 0);
}

TEST(a_finding_keeps_its_key_from_one_interval_to_the_next)
{
	CLEANUP(report_free) struct report report = {};
	AUTO_VEC trend_vec trends = {};

	trends_add(&trends, "stats.in", 0.5);
	vec_push(&report.findings, { .key = "stats.out" });
	vec_push(&report.findings, { .key = "stats.dropped" });
	vec_each (finding, &report.findings) {
		vec_push(&finding->aliases, finding->key);
		vec_push(&finding->aliases, "stats.in");
	}
	trends_carry_keys(&trends, &report);
	assert_string_equal(report.findings.items[0].key, "stats.in");
	assert_string_equal(report.findings.items[1].key, "stats.dropped");
}
