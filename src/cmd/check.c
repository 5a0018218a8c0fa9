// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/record.h"
#include "cmd/reporting.h"
#include "output/phrases.h"
#include "output/survey.h"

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

static void accept_named(struct survey *survey, char *names)
{
	for (char *line; (line = strsep(&names, "\r\n"));) {
		char *comment = strstr(line, " #") ?: strstr(line, "\t#");

		if (comment)
			*comment = '\0';
		line = text_trim(line);
		vec_each (cause, &survey->causes)
			cause->accepted |= equal(cause->finding->name, line);
	}
}

static int verdict_of(const struct survey *survey, double threshold)
{
	int result = survey->status == STATUS_INCONCLUSIVE ? CHECK_INCONCLUSIVE : CHECK_CLEAN;

	vec_each (cause, &survey->causes)
		result = cause_fails(cause, threshold) ? CHECK_FOUND : result;
	return result;
}

static void print_verdict(const struct survey *survey, double threshold, FILE *out)
{
	const struct report *report = survey->reports.items[0];
	struct terminal terminal = terminal_on(out);

	print_headline(&terminal, report);
	print_hot_lines(&terminal, report, &(struct text_options){ 0 });
	print_notes(&terminal, report);
	fputs(survey->causes.count ? "\n" : "", out);
	vec_each (cause, &survey->causes) {
		bool fails = cause_fails(cause, threshold);

		terminal_styled(&terminal, fails ? STYLE_BAD : STYLE_GOOD, "%s",
				fails			   ? "FAILED"
				: cause->accepted	   ? "accepted"
				: cause->share < threshold ? "under the threshold"
							   : "not false sharing");
		fprintf(out, ": %s\n", cause->finding->name);
	}
	if (verdict_of(survey, threshold) == CHECK_FOUND)
		fputs("To accept a finding, put its name on a line of " DEFAULT_ACCEPTED ".\n",
		      out);
}

static int run(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = { 0 };
	CLEANUP(loaded_free) struct loaded loaded = { 0 };
	CLEANUP(document_free) struct document findings = { 0 };
	struct collector_options collecting = { 0 };
	const char *sarif = NULL,
		   *accepted = access(DEFAULT_ACCEPTED, F_OK) ? NULL : DEFAULT_ACCEPTED;
	double threshold = DEFAULT_MIN_SHARE;
	struct error error;
	int status = 0;

	for (int key; (key = cli_next(cli));) {
		observation_parse(&observation, cli, key);
		collector_parse(&collecting, cli, key);
		threshold = key == OPTION_THRESHOLD ? cli_percentage(cli) : threshold;
		accepted = key == OPTION_ACCEPT ? cli->value : accepted;
		sarif = key == OPTION_SARIF ? cli->value : sarif;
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
	const struct report_options chosen = { .min_share = MIN(threshold, DEFAULT_MIN_SHARE) };

	if (accepted && !names)
		return cli_fail(cli, &error);
	int failure = record_contention(&observation, &collecting, NULL, &status);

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

	if (!load_reports(&loaded, (const char *[]){ path }, 1, NULL, &chosen, &error))
		return cli_fail(cli, &error);
	accept_named(&loaded.survey, names);
	if (sarif) {
		json_print(findings.out, survey_sarif(&loaded.survey, threshold));
		if (!document_save(&findings, &error))
			return cli_fail(cli, &error);
	}
	if (!observation.quiet)
		print_verdict(&loaded.survey, threshold, stdout);
	return verdict_of(&loaded.survey, threshold);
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
