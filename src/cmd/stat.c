// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/counting.h"
#include "format/command_line.h"
#include "util/clock.h"

enum {
	OPTION_PER_THREAD = FIRST_OWN_OPTION,
	OPTION_PER_CORE,
	OPTION_PER_SOCKET,
	OPTION_PER_NODE,
	OPTION_SAVE,
	OPTION_BASELINE,
	OPTION_APPEND
};

static const struct option_spec options[] = {
	COUNTING_OPTIONS,
	{ OPTION_APPEND, "append", nullptr,
	  "add to the end of the file that -o names, which may also be a text log of your own" },
	{ 'x', "field-separator", "SEP",
	  "print each count as fields with SEP between them, as `perf stat -x` does" },
	SCOPE_OPTIONS,
	{ 'D', "delay-ms", "MS", "wait MS milliseconds before starting to count" },
	{ 't', "tid", "TID,...", "count these running threads" },
	{ 'i', "no-inherit", nullptr,
	  "do not count the threads and processes that the program starts" },
	{ OPTION_PER_THREAD, "per-thread", nullptr, "show the counts of each thread separately" },
	{ 'A', "no-aggr", nullptr, "show the counts of each CPU separately" },
	{ 'A', "per-cpu", nullptr,
	  "show the counts of each CPU separately, exactly as --no-aggr does" },
	{ OPTION_PER_CORE, "per-core", nullptr, "show the counts of each core separately" },
	{ OPTION_PER_SOCKET, "per-socket", nullptr, "show the counts of each socket separately" },
	{ OPTION_PER_NODE, "per-node", nullptr, "show the counts of each NUMA node separately" },
	{ 'I', "interval-print", "MS",
	  "every MS milliseconds, print what was counted in that interval" },
	{ 'r', "repeat", "N",
	  "run the command N times, and print the means with their standard errors" },
	{ OPTION_SAVE, "save", "FILE",
	  "run the command repeatedly, and save the result in FILE as a baseline" },
	{ OPTION_BASELINE, "baseline", "FILE",
	  "run the command repeatedly, and compare the result with the baseline in FILE" },
	{},
};

struct request {
	struct counting counting;
	const char *save, *baseline;
	u64 runs;
};

static void choose_breakdown(const struct cli *cli, struct counting *counting, enum breakdown_by by)
{
	if (counting->wanted.by && counting->wanted.by != by)
		cli_usage_error(cli, "choose one breakdown: by thread, CPU, core, socket or node");
	counting->wanted.by = by;
}

static void parse_breakdown(const struct cli *cli, int key, struct counting *counting)
{
	static const int keys[] = { [BY_THREAD] = OPTION_PER_THREAD,
				    'A',
				    OPTION_PER_CORE,
				    OPTION_PER_SOCKET,
				    OPTION_PER_NODE };

	for (enum breakdown_by by = BY_THREAD; by < ARRAY_SIZE(keys); by++)
		if (key == keys[by])
			choose_breakdown(cli, counting, by);
}

static void parse_option(struct cli *cli, int key, struct request *request)
{
	struct counting *counting = &request->counting;

	switch (key) {
	case OPTION_SAVE:
		request->save = cli->value;
		break;
	case OPTION_BASELINE:
		request->baseline = cli->value;
		break;
	case OPTION_APPEND:
		counting->append = true;
		break;
	case 'i':
		counting->wanted.no_inherit = true;
		break;
	case 'x':
		counting->style.separator = equal(cli->value, "\\t") ? "\t" : cli->value;
		break;
	case 't':
		cli_id_list(cli, &counting->observation.scope.tids);
		break;
	case 'D':
		counting->observation.options.delay = cli_duration(cli, cli->value, MILLISECOND);
		break;
	case 'r':
		request->runs = cli_number(cli, 1, MAX_RUNS);
		break;
	case 'I':
		counting->interval = cli_duration(cli, cli->value, MILLISECOND);
		if (counting->interval < MILLISECOND)
			cli_usage_error(cli, "-I must be at least 1 ms");
		break;
	default:
		counting_parse(counting, cli, key);
		parse_breakdown(cli, key, counting);
	}
}

static void parse(struct cli *cli, struct request *request)
{
	struct counting *counting = &request->counting;

	for (int key; (key = cli_next(cli));)
		parse_option(cli, key, request);
	observation_take_command(&counting->observation, cli);
	if (request->save && counting->observation.output &&
	    output_names_collide(request->save, counting->observation.output))
		cli_usage_error(cli, "-o and --save need a file each");
	if (!request->runs)
		request->runs = request->save || request->baseline ? DEFAULT_RUNS : 1;
	if (counting->style.separator &&
	    (!*counting->style.separator || counting->style.json || request->baseline))
		cli_usage_error(cli,
				"-x needs a separator, and goes with neither -j nor --baseline");
	if (request->runs > 1 && (counting->interval || counting->wanted.by == BY_THREAD ||
				  !*counting->observation.options.command))
		cli_usage_error(
			cli,
			"repeated runs need a command, and go with neither -I nor --per-thread");
}

static const char *subject_of(const struct scope *scope, const char *command)
{
	if (scope->whole_cpus)
		return "whole CPUs";
	return scope_is_attached(scope) ? "the threads observed" : command;
}

static void print_results(const struct counting *counting, const struct results *results,
			  const char *command)
{
	AUTO_FREE char *subject = text_printable(subject_of(&counting->observation.scope, command));

	if (counting->interval)
		return;
	if (!counting->style.json && !counting->style.separator) {
		fprintf(counting->style.out, "\n Counts for %s", subject);
		if (results->elapsed.count > 1)
			fprintf(counting->style.out, " (%" PRIu64 " runs)", results->elapsed.count);
		fputs(":\n\n", counting->style.out);
	}
	print_counts(&counting->style, results, 0);
	print_count_footer(&counting->style, results);
}

static int run(struct cli *cli)
{
	struct request request = {};
	CLEANUP(results_free) struct results results = {}, warm_up = {};
	CLEANUP(baseline_free) struct baseline before = {};
	CLEANUP(document_free) struct document saved = {};
	struct error error;
	int status = 0;

	parse(cli, &request);
	CLEANUP(counting_free) struct counting counting = request.counting;
	char *const *command = counting.observation.options.command;
	AUTO_FREE char *words = command_text(command, counting.observation.options.with_arguments);

	if ((request.baseline && !baseline_load(&before, request.baseline, &error)) ||
	    (request.save && !document_open(&saved, request.save, OUTPUT_BASELINE, &error)) ||
	    !counting_prepare(&counting, stderr, &error))
		return cli_fail(cli, &error);
	if (request.save)
		output_file_reserve(&saved.file);
	saved.stopping = &counting.target.interrupted;
	for (u64 i = !request.save && !request.baseline;
	     i <= request.runs && !counting.target.interrupted; i++) {
		if (request.runs > 1)
			progress("run %" PRIu64 " of %" PRIu64, i, request.runs);
		int failure = counting_run(&counting, command, i ? &results : &warm_up, &status);

		progress_end();
		if (failure)
			return failure;
		if ((request.runs > 1 || request.save || request.baseline) &&
		    run_failed(words, status, i))
			return target_pass_on_status(status);
	}
	CLEANUP(baseline_free) struct baseline after = baseline_of(&results);

	if (request.baseline)
		print_comparison(&counting.style, &before, &after);
	else
		print_results(&counting, &results, words);
	bool printed = counting_flush(&counting);

	/* An interrupted series must not take the place of a whole one. */
	if (request.save && results.elapsed.count < request.runs) {
		say("not every run was counted, so %s is not written", request.save);
	} else if (request.save) {
		baseline_print(&after, saved.out);
		if (!document_save(&saved, &error))
			return cli_fail(cli, &error);
	}
	return printed ? target_pass_on_status(status) : EXIT_OWN_FAILURE;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count a program's events",
	.synopsis = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples =
		"  memc2c stat ./app\n"
		"  memc2c stat --per-thread -I 500 -e task-clock,context-switches ./app\n"
		"  memc2c stat --save before.json ./app; make; memc2c stat --baseline before.json ./app\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
