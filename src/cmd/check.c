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

static int judge(const struct survey *survey, double threshold, FILE *out)
{
	const struct report *report = survey->reports.items[0];
	struct terminal terminal = terminal_on(out);
	int result = survey->status == STATUS_INCONCLUSIVE ? CHECK_INCONCLUSIVE : CHECK_CLEAN;

	vec_each (cause, &survey->causes)
		result = cause_fails(cause, threshold) ? CHECK_FOUND : result;
	if (!out)
		return result;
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
	if (result == CHECK_FOUND)
		fputs("To accept a finding, put its name on a line of " DEFAULT_ACCEPTED ".\n",
		      out);
	return result;
}

static bool write_sarif(const char *path, const struct survey *survey, double threshold,
			struct error *error)
{
	FILE *out = document_open(path, error);

	if (out)
		json_print(out, survey_sarif(survey, threshold));
	return out && document_close(out, path, error);
}

static int run(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = { 0 };
	CLEANUP(loaded_free) struct loaded loaded = { 0 };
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
	if (sarif && *cli_operands(cli) == NULL && access(sarif, X_OK) == 0)
		cli_usage_error(cli, "--sarif needs a file to write, before the command");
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
	if (!load_reports(&loaded, &observation.options.output, 1, NULL, &chosen, &error))
		return cli_fail(cli, &error);
	accept_named(&loaded.survey, names);
	if (sarif && !write_sarif(sarif, &loaded.survey, threshold, &error))
		return cli_fail(cli, &error);
	return judge(&loaded.survey, threshold,
		     observation.quiet		  ? NULL
		     : sarif && equal(sarif, "-") ? stderr
						  : stdout);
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
