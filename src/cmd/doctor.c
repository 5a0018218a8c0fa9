// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "output/json/json.h"
#include "output/text/terminal.h"
#include "record/contention/capabilities.h"

static const struct option_spec options[] = {
	{ FIRST_LONG_OPTION, "json", nullptr, "print the results as JSON" }, {}
};

static void print_text(const struct capabilities *capabilities)
{
	enum {
		TITLE_WIDTH = 22,
		VERDICT_WIDTH = 5
	};
	struct terminal terminal = terminal_on(stdout);

	vec_each (capability, &capabilities->all) {
		AUTO_FREE char *label =
			format("%-*s %-*s", TITLE_WIDTH, capability->title, VERDICT_WIDTH - 1,
			       capability->available ? "yes" : "no");

		terminal_labelled(&terminal, 0, label, "%s", capability->detail);
	}
	putchar('\n');
	if (capabilities->backend)
		terminal_paragraph(&terminal, 0, STYLE_GOOD,
				   "`memc2c record` will use the %s backend.",
				   capabilities->backend);
	else
		terminal_paragraph(&terminal, 0, STYLE_BAD,
				   "`memc2c record` cannot work here as things are.");
	if (capabilities->unlock)
		printf("To unlock %s:\n  %s\n", capabilities->unlocks, capabilities->unlock);
}

static void print_json(const struct capabilities *capabilities)
{
	json_t *checks = json_object();

	vec_each (capability, &capabilities->all)
		SET(checks, capability->key,
		    json_pack("{sb ss}", "available", capability->available, "detail",
			      capability->detail));
	json_print(stdout, json_pack("{si so so so}", "schema", JSON_SCHEMA, "backend",
				     json_text(capabilities->backend), "unlock",
				     json_text(capabilities->unlock), "checks", checks));
}

static int run(struct cli *cli)
{
	bool json = false;

	while (cli_next(cli))
		json = true;
	cli_expect_no_operands(cli);

	CLEANUP(capabilities_free) struct capabilities capabilities;

	capabilities_probe(&capabilities);
	if (json)
		print_json(&capabilities);
	else
		print_text(&capabilities);
	return capabilities.backend ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine allows, and which backend will be used",
	.synopsis = "[OPTION]...",
	.examples = "  memc2c doctor\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
