// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/difference.h"
#include "cmd/commands.h"
#include "cmd/reporting.h"
#include "output/json/difference.h"
#include "output/text/difference.h"

static const struct option_spec options[] = {
	{ FIRST_LONG_OPTION, "json", nullptr, "print the comparison as JSON" }, {}
};

static int run(struct cli *cli)
{
	const struct report_options chosen = { .min_share = DEFAULT_MIN_SHARE,
					       .keeps_small_findings = true };
	CLEANUP(report_set_free) struct report_set old = {}, new = {};
	CLEANUP(difference_free) struct difference difference = {};
	struct terminal terminal = terminal_on(stdout);
	struct error error;
	bool json = false;

	while (cli_next(cli))
		json = true;
	char **given = cli_operands(cli);
	const char *paths[] = { given[0] ?: DEFAULT_RECORDING ".old",
				given[0] && given[1] ? given[1] : DEFAULT_RECORDING };

	if (given[0] && given[1] && given[2])
		cli_usage_error(cli, "give at most two recordings: the old one, then the new");
	if (!given[0] && access(paths[0], F_OK)) {
		say("there is no %s; record before and after your change, or name two recordings",
		    paths[0]);
		return EXIT_FAILURE;
	}
	if (!load_reports(&old, &paths[0], 1, &chosen, &error) ||
	    !load_reports(&new, &paths[1], 1, &chosen, &error))
		return cli_fail(cli, &error);
	difference_find(&difference, &old, &new);
	if (json)
		json_print(stdout, difference_json(&difference));
	else
		print_difference(&terminal, &difference);
	return EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show which findings were fixed, and which are new",
	.synopsis = "[OPTION]... [OLD [NEW]]",
	.examples =
		"  memc2c record ./app; make; memc2c record ./app; memc2c diff\n  memc2c diff main.data branch.data\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
