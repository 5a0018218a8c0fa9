// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/accept.h"
#include "analyze/compare/gate.h"
#include "cmd/commands.h"
#include "cmd/record.h"
#include "cmd/reporting.h"
#include "output/json/sarif.h"
#include "output/text/report.h"
#include "output/text/rulings.h"

#define DEFAULT_ACCEPTED ".memc2c-accept"

enum {
	CHECK_CLEAN,
	CHECK_FOUND,
	CHECK_ERROR,
	CHECK_INCONCLUSIVE
};
enum {
	OPTION_THRESHOLD = FIRST_CHECK_OPTION,
	OPTION_ACCEPT,
	OPTION_SARIF
};
enum {
	MAX_ACCEPTED_SIZE = 1 << 20
};

static const struct option_spec options[] = {
	{ OPTION_THRESHOLD, "threshold", "PERCENT",
	  "fail on false sharing that takes this share of CPU time (default: 1%)" },
	{ OPTION_ACCEPT, "accept", "FILE",
	  "pass the findings named in FILE (default: " DEFAULT_ACCEPTED ", if it exists)" },
	{ OPTION_SARIF, "sarif", "FILE", "write the findings to FILE for code review" },
	SESSION_OPTIONS,
	COLLECTOR_OPTIONS,
	{ 0 },
};

static const int exit_statuses[] = {
	[GATE_PASSED] = CHECK_CLEAN,
	[GATE_FAILED] = CHECK_FOUND,
	[GATE_INCONCLUSIVE] = CHECK_INCONCLUSIVE,
};

static void print_verdict(const struct report_set *set, enum gate_result result,
			  const char *accepted, const struct unmatched_lines *unmatched)
{
	struct terminal terminal = terminal_on(stdout);

	print_reports(&terminal, set, &(struct text_options){ .findings = true });
	if (accepted)
		print_unmatched_lines(&terminal, accepted, unmatched);
	print_rulings(&terminal, set);
	if (result == GATE_FAILED) {
		AUTO_FREE char *file = text_printable(accepted ?: DEFAULT_ACCEPTED);

		printf("To accept a finding, copy what follows FAILED to a line of %s.\n", file);
	}
}

static int run(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = { 0 };
	CLEANUP(report_set_free) struct report_set set = { 0 };
	CLEANUP(document_free) struct document findings = { 0 };
	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = { 0 };
	struct collector_options collecting = { 0 };
	const char *sarif = NULL,
		   *accepted = access(DEFAULT_ACCEPTED, F_OK) ? NULL : DEFAULT_ACCEPTED;
	double threshold = DEFAULT_MIN_SHARE;
	struct error error;
	int status = 0;

	for (int key; (key = cli_next(cli));) {
		observation_parse(&observation, cli, key);
		collector_parse(&collecting, cli, key);
		if (key == OPTION_THRESHOLD)
			threshold = cli_percentage(cli);
		if (key == OPTION_ACCEPT)
			accepted = cli->value;
		if (key == OPTION_SARIF)
			sarif = cli->value;
	}
	/* Before the command is missed, since `check --sarif ./app` has taken it for the file. */
	if (sarif && !document_open(&findings, sarif, OUTPUT_SARIF, &error))
		return cli_fail(cli, &error);
	if (sarif && output_names_collide(sarif, observation.output ?: DEFAULT_RECORDING))
		cli_usage_error(cli, "the recording and --sarif need a file each");
	if (sarif)
		output_file_reserve(&findings.file);
	observation_take_command(&observation, cli);

	AUTO_FREE char *names =
		accepted ? text_read_file(accepted, MAX_ACCEPTED_SIZE, &error) : NULL;
	const struct report_options chosen = { .min_share = MIN(threshold, DEFAULT_MIN_SHARE),
					       .threshold = threshold };

	if (accepted && !names)
		return cli_fail(cli, &error);
	int failure = record_contention(cli, &observation, &collecting, NULL, &status);

	vec_free(&collecting.events);
	if (failure)
		return CHECK_ERROR;
	if (status) {
		AUTO_FREE char *how = target_failure_phrase(status);

		say("the program %s, so it was not judged", how);
		return CHECK_ERROR;
	}
	if (!observation.recording) {
		say("cannot keep a copy of the recording to judge; give -o an ordinary file");
		return CHECK_ERROR;
	}

	AUTO_FREE char *path = format("/proc/self/fd/%d", fileno(observation.recording));

	if (!load_reports(&set, (const char *[]){ path }, 1, &chosen, &error))
		return cli_fail(cli, &error);
	if (names)
		accept_findings(&set, names, &unmatched);

	enum gate_result result = gate_judge(&set, threshold);

	if (sarif) {
		json_print(findings.out, report_set_sarif(&set));
		if (!document_save(&findings, &error))
			return cli_fail(cli, &error);
	}
	if (!observation.quiet)
		print_verdict(&set, result, accepted, &unmatched);
	return exit_statuses[result];
}

const struct command check_command = {
	.name = "check",
	.summary = "Record and report in one step, and fail on false sharing",
	.synopsis = "[OPTION]... [--] COMMAND [ARGUMENT]...",
	.examples =
		"  memc2c check ./app\n  memc2c check --heap --threshold 5% --sarif memc2c.sarif ./benchmark\n",
	.options = options,
	.runs_program = true,
	.failure_status = CHECK_ERROR,
	.run = run,
};
