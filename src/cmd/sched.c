// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/sleeps.h"
#include "cmd/commands.h"
#include "cmd/observing.h"
#include "cmd/reporting.h"
#include "output/html/html.h"
#include "output/json/sleep.h"
#include "output/json/trace.h"
#include "output/profile/folded.h"
#include "output/profile/pprof.h"
#include "output/text/sleep.h"
#include "record/sleep/recorder.h"

enum {
	OPTION_SOURCE = FIRST_OWN_OPTION,
	OPTION_NO_STACKS,
	OPTION_JSON,
	OPTION_TIMELINE,
	OPTION_FOLDED,
	OPTION_PPROF,
	OPTION_TRACE,
	OPTION_HTML,
	OPTION_SHOW_ALL
};

static const struct option_spec record_options[] = {
	SESSION_OPTIONS,
	{ OPTION_NO_STACKS, "no-stacks", nullptr,
	  "record how long threads sleep, but not their call stacks" },
	{ OPTION_SOURCE, "source", "NAME",
	  "use this source: sched_stat, sched_switch, switch-records or proc (default: the first that works)" },
	{},
};

static const struct option_spec report_options[] = {
	{ 'i', "input", "FILE",
	  "read this recording, or a file from `perf sched record` (default: " DEFAULT_RECORDING
	  ")" },
	{ OPTION_TIMELINE, "timeline", nullptr,
	  "print a line for each period that a thread spent on a CPU" },
	{ OPTION_FOLDED, "folded", nullptr,
	  "print each call stack with its microseconds asleep, as input for flame graph tools" },
	{ OPTION_PPROF, "pprof", "FILE",
	  "write the call stacks and their time asleep to FILE as a pprof profile" },
	{ OPTION_TRACE, "trace", "FILE",
	  "write each thread's timeline to FILE as trace-event JSON, which Perfetto opens" },
	{ OPTION_JSON, "json", nullptr, "print the report as JSON" },
	{ OPTION_HTML, "html", "FILE",
	  "write the report to FILE as an HTML page with a flame graph" },
	{ OPTION_SHOW_ALL, "show-all", nullptr, "show every thread, lock, call stack and frame" },
	{ 't', "thread", "THREAD", "show only the threads with these ids, or with this name" },
	{ 'p', "pid", "PID,...", "show only these processes" },
	{ OPTION_ARGUMENTS, "arguments", nullptr,
	  "show the command's arguments, if the file holds them "
	  "(default: only if it was recorded with --arguments)" },
	{},
};

static int record(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = {};
	struct sched_options options = { .source = SOURCE_BEST };
	int status = 0;

	for (int key; (key = cli_next(cli));) {
		observation_parse(&observation, cli, key);
		options.no_stacks |= key == OPTION_NO_STACKS;
		if (key == OPTION_SOURCE)
			options.source = cli_choice(cli, cli->value, sched_source_names);
	}
	observation_take_command(&observation, cli);
	observation.options.backends[0] = sleep_backend(&options);

	int failure = observation_record(&observation, "sched report", &status);

	return failure ? failure : target_pass_on_status(status);
}

static void options_free(struct sleep_options *options)
{
	thread_filter_free(&options->threads);
}

static void print_stacks(FILE *out, const struct sleep_report *report,
			 void (*print)(FILE *, const struct stack_profile *))
{
	CLEANUP(stack_profile_free) struct stack_profile profile = sleep_stacks(report);

	print(out, &profile);
}

static enum output_kind kind_of(int form)
{
	if (form == OPTION_PPROF)
		return OUTPUT_PROFILE;
	return form == OPTION_TRACE ? OUTPUT_TRACE : OUTPUT_PAGE;
}

static bool save(struct document *document, const struct sleep_report *report, int form,
		 struct error *error)
{
	if (form == OPTION_TRACE && !report->has_delays)
		return fail(
			error,
			"a recording from /proc has no switches to trace; allow perf events and record again");
	if (form == OPTION_TRACE && !document_write_through(document, error))
		return false;
	if (form == OPTION_PPROF)
		print_stacks(document->out, report, print_pprof);
	else if (form == OPTION_TRACE)
		print_trace(document->out, report);
	else
		print_sleep_page(document->out, report);
	return document_save(document, error);
}

static int report(struct cli *cli)
{
	CLEANUP(options_free) struct sleep_options options = {};
	const char *input = nullptr, *output = nullptr;
	CLEANUP(document_free) struct document document = {};
	bool everything = false;
	struct error error;
	int form = 0;

	for (int key; (key = cli_next(cli));) {
		if (key == 'i')
			input = cli->value;
		if (key == OPTION_HTML || key == OPTION_PPROF || key == OPTION_TRACE)
			output = cli->value;
		everything |= key == OPTION_SHOW_ALL;
		options.with_arguments |= key == OPTION_ARGUMENTS;
		if (key == 't')
			cli_threads(cli, &options.threads.tids, &options.threads.names);
		else if (key == 'p')
			cli_id_list(cli, &options.threads.pids);
		else if (key >= OPTION_JSON && key <= OPTION_HTML && form && form != key)
			cli_usage_error(
				cli,
				"choose one of --json, --timeline, --folded, --pprof, --trace and --html");
		else if (key >= OPTION_JSON && key <= OPTION_HTML)
			form = key;
	}
	input = cli_input(cli, input, default_input());
	options.timeline = form == OPTION_TIMELINE || form == OPTION_TRACE;
	if (output && !document_open(&document, output, kind_of(form), &error))
		return cli_fail(cli, &error);

	CLEANUP(sleep_report_free) struct sleep_report built = {};
	struct terminal terminal = terminal_on(stdout);

	progress("reading the recording");
	bool read = analyze_sleep_file(&built, input, &options, &error);

	progress_end();
	if (!read)
		return cli_fail(cli, &error);
	if (output)
		return save(&document, &built, form, &error) ? EXIT_SUCCESS : cli_fail(cli, &error);
	if (form == OPTION_JSON)
		json_print(stdout, sleep_report_json(&built));
	else if (form == OPTION_TIMELINE)
		print_timeline(stdout, &built);
	else if (form == OPTION_FOLDED)
		print_stacks(stdout, &built, print_folded);
	else
		print_sleep_report(&terminal, &built, everything);
	return EXIT_SUCCESS;
}

const struct command sched_record_command = {
	.name = "sched record",
	.summary = "Record when and where a program's threads sleep",
	.synopsis = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples =
		"  memc2c sched record ./app\n  memc2c sched record -p \"$(pidof memcached)\" --duration 10\n",
	.options = record_options,
	.runs_program = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = record,
};

const struct command sched_report_command = {
	.name = "sched report",
	.summary = "Show how long threads slept, where, and waiting for what",
	.synopsis = "[OPTION]... [FILE]",
	.examples =
		"  memc2c sched report\n  memc2c sched report --timeline -t worker\n  memc2c sched report --html sleep.html\n",
	.options = report_options,
	.failure_status = EXIT_FAILURE,
	.run = report,
};
