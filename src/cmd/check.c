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
	{ 'i', "input", "FILE", "judge this recording or perf.data file, and run nothing" },
	{ OPTION_THRESHOLD, "threshold", "PERCENT",
	  "fail on false sharing that costs at least this share of the CPU time (default: 1%)" },
	{ OPTION_ACCEPT, "accept", "FILE",
	  "do not fail on the findings that FILE lists (default: " DEFAULT_ACCEPTED
	  ", if it exists)" },
	{ OPTION_SARIF, "sarif", "FILE",
	  "also write the findings to FILE as SARIF, which code review tools read" },
	SESSION_OPTIONS,
	COLLECTOR_OPTIONS,
	{},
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
	/* A run that may have missed a finding does not show that a line is stale. */
	if (accepted && result != GATE_INCONCLUSIVE)
		print_unmatched_lines(&terminal, accepted, unmatched);
	print_rulings(&terminal, set);
	if (result == GATE_FAILED) {
		AUTO_FREE char *file = text_printable(accepted ?: DEFAULT_ACCEPTED);

		printf("To accept a finding, copy what follows FAILED to a line of %s.\n", file);
	}
}

struct request {
	struct observation observation;
	struct collector_options collecting;
	const char *input, *sarif, *accepted;
	const char *recording_option; /* the name of one that was given */
	double threshold;
	struct document findings; /* for SARIF */
};

static void request_free(struct request *request)
{
	observation_free(&request->observation);
	vec_free(&request->collecting.events);
	document_free(&request->findings);
}

static void parse(struct cli *cli, struct request *request)
{
	for (int key; (key = cli_next(cli));) {
		observation_parse(&request->observation, cli, key);
		collector_parse(&request->collecting, cli, key);
		if (key == 'i')
			request->input = cli->value;
		else if (key == OPTION_THRESHOLD)
			request->threshold = cli_percentage(cli);
		else if (key == OPTION_ACCEPT)
			request->accepted = cli->value;
		else if (key == OPTION_SARIF)
			request->sarif = cli->value;
		else if (key != 'q')
			request->recording_option = cli->option->name;
	}
	if (!request->accepted && access(DEFAULT_ACCEPTED, F_OK) == 0)
		request->accepted = DEFAULT_ACCEPTED;
	if (request->input && *cli_operands(cli))
		cli_usage_error(cli, "give a command or -i, not both");
	if (request->input && request->recording_option)
		cli_usage_error(cli, "--%s is for recording, and -i records nothing",
				request->recording_option);
}

static bool open_sarif(const struct cli *cli, struct request *request, struct error *error)
{
	const char *recording = request->input ? request->input : request->observation.output;

	if (!document_open(&request->findings, request->sarif, OUTPUT_SARIF, error))
		return false;
	if (!(request->input && equal(request->input, "-")) &&
	    output_names_collide(request->sarif, recording ? recording : DEFAULT_RECORDING))
		cli_usage_error(cli, "the recording and --sarif need a file each");
	output_file_reserve(&request->findings.file);
	return true;
}

/* Gives a name for the new recording, which the caller frees. Or says what failed. */
static char *record(const struct cli *cli, struct request *request)
{
	struct observation *observation = &request->observation;
	int status = 0;

	if (record_contention(cli, observation, &request->collecting, nullptr, &status))
		return nullptr;
	if (status) {
		AUTO_FREE char *how = target_failure_phrase(status);

		say("the program %s, so it was not judged", how);
		return nullptr;
	}
	if (!observation->recording) {
		say("cannot keep a copy of the recording to judge; give -o an ordinary file");
		return nullptr;
	}
	return format("/proc/self/fd/%d", fileno(observation->recording));
}

static int judge(const struct cli *cli, struct request *request, const char *path,
		 char *accepted_names)
{
	CLEANUP(report_set_free) struct report_set set = {};
	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};
	const struct report_options chosen = {
		.min_share = MIN(request->threshold, DEFAULT_MIN_SHARE),
		.threshold = request->threshold,
		.wants_whole_sources = request->sarif != nullptr,
	};
	struct error error;

	if (!load_reports(&set, &path, 1, &chosen, &error))
		return cli_fail(cli, &error);
	if (accepted_names)
		accept_findings(&set, accepted_names, &unmatched);

	enum gate_result result = gate_judge(&set, request->threshold);

	if (request->sarif) {
		json_print(request->findings.out, report_set_sarif(&set));
		if (!document_save(&request->findings, &error))
			return cli_fail(cli, &error);
	}
	if (!request->observation.quiet)
		print_verdict(&set, result, request->accepted, &unmatched);
	return exit_statuses[result];
}

static int run(struct cli *cli)
{
	CLEANUP(request_free) struct request request = { .threshold = DEFAULT_MIN_SHARE };
	AUTO_FREE char *names = nullptr, *recorded = nullptr;
	struct error error;

	parse(cli, &request);
	/* Before the command is missed, since `check --sarif ./app` has taken it for the file. */
	if (request.sarif && !open_sarif(cli, &request, &error))
		return cli_fail(cli, &error);
	if (!request.input)
		observation_take_command(&request.observation, cli);
	if (request.accepted) {
		names = text_read_file(request.accepted, MAX_ACCEPTED_SIZE, &error);
		if (!names)
			return cli_fail(cli, &error);
	}
	if (request.input)
		return judge(cli, &request, request.input, names);
	recorded = record(cli, &request);
	return recorded ? judge(cli, &request, recorded, names) : CHECK_ERROR;
}

const struct command check_command = {
	.name = "check",
	.summary = "Record and report in one step, and fail on false sharing",
	.synopsis = "[OPTION]... {[--] COMMAND [ARGUMENT]... | -i FILE}",
	.examples =
		"  memc2c check ./app\n  memc2c check --heap --threshold 5% --sarif memc2c.sarif ./benchmark\n",
	.options = options,
	.runs_program = true,
	.failure_status = CHECK_ERROR,
	.run = run,
};
