// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "format/reader.h"
#include "output/report_json.h"
#include "output/report_text.h"

enum {
	OPTION_HOT_LINES = FIRST_LONG_OPTION,
	OPTION_JSON,
	OPTION_SHOW_ALL,
	OPTION_LINE_SIZE,
	OPTION_TIME,
	OPTION_OBJECT
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE",
	  "read FILE, or standard input for - (default: " DEFAULT_RECORDING ")" },
	{ OPTION_HOT_LINES, "hot-lines", NULL,
	  "show the contended lines without the summary of the run" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ OPTION_SHOW_ALL, "show-all", NULL,
	  "also show findings under 1%, and every line and access" },
	{ OPTION_LINE_SIZE, "line-size", "BYTES",
	  "judge lines of this size; 128 allows for adjacent-line prefetch" },
	{ OPTION_TIME, "time", "FROM,TO",
	  "count only this part of the run, such as 1.5,3 or 500ms," },
	{ 't', "thread", "THREAD",
	  "show only findings that involve these thread ids, or this thread name" },
	{ 'p', "pid", "PID,...", "show only findings that involve these processes" },
	{ OPTION_OBJECT, "object", "TEXT",
	  "show only findings with TEXT in a field, type or allocation site" },
	{ 0 },
};

struct request {
	const char *input;
	struct report_options options;
	bool hot_lines, json, show_all;
};

static void parse(struct cli *cli, struct request *request)
{
	for (int key; (key = cli_next(cli));) {
		switch (key) {
		case 'i':
			request->input = cli->value;
			break;
		case OPTION_HOT_LINES:
			request->hot_lines = true;
			break;
		case OPTION_JSON:
			request->json = true;
			break;
		case OPTION_SHOW_ALL:
			request->show_all = true;
			request->options.min_share = 0;
			break;
		case OPTION_TIME:
			cli_time_range(cli, &request->options.selection.from,
				       &request->options.selection.to);
			break;
		case 't':
			cli_threads(cli, &request->options.tids, &request->options.thread_names);
			break;
		case 'p':
			cli_id_list(cli, &request->options.pids);
			break;
		case OPTION_OBJECT:
			vec_push(&request->options.objects, cli->value);
			break;
		case OPTION_LINE_SIZE:
			request->options.selection.line_size = cli_line_size(cli);
			break;
		}
	}
	cli_expect_no_operands(cli);
}

static void print(const struct request *request, const struct report *report)
{
	struct terminal terminal = terminal_on(stdout);

	if (request->json) {
		json_print(stdout, report_json(report));
		return;
	}
	if (!request->hot_lines)
		print_run_summary(&terminal, report);
	print_hot_lines(&terminal, report, !request->show_all);
}

static void request_free(struct request *request)
{
	vec_free(&request->options.tids);
	vec_free(&request->options.pids);
	vec_free(&request->options.thread_names);
	vec_free(&request->options.objects);
}

static int run(struct cli *cli)
{
	CLEANUP(request_free)
	struct request request = { .input = DEFAULT_RECORDING,
				   .options.min_share = DEFAULT_MIN_SHARE };
	CLEANUP(recording_free) struct recording recording;
	CLEANUP(modules_free) struct modules modules = { 0 };
	struct names names;
	struct report report;
	struct error error;

	recording_init(&recording);
	parse(cli, &request);
	if (!read_recording_file(request.input, &recording.sink, &error))
		return cli_fail(cli, &error);
	names_init(&names, &recording, &modules, NULL);
	report_build(&report, &recording, &names, &request.options);
	print(&request, &report);
	report_free(&report);
	names_free(&names);
	return EXIT_SUCCESS;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show the contended cache lines of a recording",
	.synopsis = "[OPTION]...",
	.examples = "  memc2c report --hot-lines\n"
		    "  memc2c report --json -i build.data\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
