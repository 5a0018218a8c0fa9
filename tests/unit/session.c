// SPDX-License-Identifier: GPL-2.0-or-later
#include "unit.h"

#include "format/tee.h"
#include "record/sleep/recorder.h"
#include "util/clock.h"
#include "util/text.h"

static const struct sched_options from_proc = { .source = SOURCE_PROC };

struct bench {
	struct scope scope;
	struct recording rows;
	struct session_options options;
	struct run_result result;
	struct error error;
};

static void bench_init(struct bench *bench)
{
	*bench = (struct bench){ .options.backends = { sleep_backend(&from_proc) } };
	recording_init(&bench->rows);
	assert_true(scope_resolve(&bench->scope, &bench->error));
}

static void bench_free(struct bench *bench)
{
	scope_free(&bench->scope);
	recording_free(&bench->rows);
}

static bool run_script(struct bench *bench, const char *script, struct sink *out)
{
	char *command[] = { "sh", "-c", (char *)script, nullptr };
	struct session_options options = bench->options;

	options.command = command;
	return record_run(&bench->scope, &options, out, &bench->result, &bench->error);
}

TEST(a_run_goes_to_both_sinks_of_a_tee)
{
	CLEANUP(bench_free) struct bench bench;
	CLEANUP(recording_free) struct recording second;
	struct tee tee = tee_of(&bench.rows.sink, &second.sink);

	bench_init(&bench);
	recording_init(&second);
	assert_true(run_script(&bench, "exit 3", &tee.sink));
	assert_int_equal(WEXITSTATUS(bench.result.end.status), 3);
	assert_int_equal(recording_number(&bench.rows, "exit_status"), bench.result.end.status);
	assert_int_equal(recording_number(&second, "exit_status"), bench.result.end.status);
}

TEST(a_run_is_confined_to_the_chosen_cpus)
{
	CLEANUP(bench_free) struct bench bench;

	bench_init(&bench);

	u32 cpu = *vec_last(&bench.scope.cpus);
	AUTO_FREE char *script = format("grep -qx 'Cpus_allowed_list:.%u' /proc/self/status", cpu);

	bench.options.cpus = (u32_vec){ &cpu, 1, 1 };
	assert_true(run_script(&bench, script, &bench.rows.sink));
	assert_int_equal(bench.result.end.status, 0);

	cpu = 60000;
	assert_false(run_script(&bench, script, &bench.rows.sink));
	assert_contains(bench.error.message, "CPU 60000");
}

struct countdown {
	struct ticker ticker;
	unsigned left;
};

static bool count_down(struct ticker *ticker, struct session *session)
{
	struct countdown *countdown = CONTAINER_OF(ticker, struct countdown, ticker);

	countdown->left--;
	if (!countdown->left)
		kill(session->target.pid, SIGKILL);
	return countdown->left > 0;
}

TEST(a_ticker_can_end_the_recording)
{
	CLEANUP(bench_free) struct bench bench;
	struct countdown countdown = { { MILLISECOND, count_down }, 3 };

	bench_init(&bench);
	bench.options.ticker = &countdown.ticker;
	assert_true(run_script(&bench, "exec sleep 30", &bench.rows.sink));
	assert_int_equal(countdown.left, 0);
	assert_int_equal(WTERMSIG(bench.result.end.status), SIGKILL);
	assert_null(recording_fact(&bench.rows, "exit_status"));
}
