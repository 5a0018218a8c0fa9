// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/report.h"
#include "cmd/commands.h"
#include "heap/observer.h"
#include "record/collector.h"
#include "record/session.h"

#include <fcntl.h>

enum {
	OPTION_LINE_SIZE = FIRST_LONG_OPTION,
	OPTION_HEAP
};

static const struct option_spec options[] = {
	{ 'o', "output", "FILE", "write the recording to FILE (default: " DEFAULT_RECORDING ")" },
	{ OPTION_HEAP, "heap", NULL, "learn where heap objects were allocated" },
	{ 'g', "call-graph", NULL, "record call chains" },
	{ OPTION_LINE_SIZE, "line-size", "BYTES",
	  "probe this many bytes at a time (default: one cache line)" },
	{ 'q', "quiet", NULL, "print nothing but errors" },
	{ 0 },
};

/* So that whoever reads the program's output sees its end when the program closes it. */
static void let_go_of_standard_streams(void)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == 0)
			dup2(null, fd);
}

static int run(struct cli *cli)
{
	struct collector_options collecting = { 0 };
	const char *output = DEFAULT_RECORDING;
	bool quiet = false;
	struct error error;

	for (int key; (key = cli_next(cli));) {
		if (key == 'o')
			output = cli->value;
		else if (key == OPTION_LINE_SIZE)
			collecting.line_size = cli_line_size(cli);
		else if (key == OPTION_HEAP)
			collecting.heap = true;
		else if (key == 'g')
			collecting.call_chains = true;
		else if (key == 'q')
			quiet = true;
	}
	if (!*cli_operands(cli))
		cli_usage_error(cli, "name a command to record");

	if (collecting.heap && !heap_preload(&error))
		return cli_fail(cli, &error);

	CLEANUP(session_free) struct session session;

	if (!session_prepare(&session, cli_operands(cli), output, &error) ||
	    !(session.backend =
		      collector_open(&collecting, &session.scope, &session.tracker, &error)))
		return cli_fail(cli, &error);
	if (!session_start(&session, &error)) {
		cli_fail(cli, &error);
		return target_failure_status(&error);
	}
	let_go_of_standard_streams();
	session_run(&session);
	if (!session_finish(&session, report_fetch_names, &error))
		return cli_fail(cli, &error);
	if (!quiet && equal(output, DEFAULT_RECORDING))
		say("recorded %s; next: memc2c report --hot-lines", output);
	else if (!quiet)
		say("recorded %s; next: memc2c report --hot-lines -i %s", output, output);
	return target_pass_on_status(session.target.status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Run a program and record how its threads use memory",
	.synopsis = "[OPTION]... [--] COMMAND [ARGUMENT]...",
	.examples = "  memc2c record ./app --threads 8\n"
		    "  memc2c record -o build.data -- make -j4\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
