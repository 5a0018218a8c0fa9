// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/record.h"

#include "analyze/report.h"
#include "cmd/commands.h"
#include "heap/observer.h"

static const struct option_spec options[] = { SESSION_OPTIONS, COLLECTOR_OPTIONS, { 0 } };

void collector_parse(struct collector_options *collecting, const struct cli *cli, int key)
{
	static const char *const backends[] = { "auto",	 "hardware", "pebs", "ibs",    "spe",
						"power", "generic",  "perf", "ptrace", NULL };

	switch (key) {
	case OPTION_HEAP:
		collecting->heap = true;
		break;
	case 'g':
		collecting->call_chains = true;
		break;
	case OPTION_PROBE_SPAN:
		collecting->line_size = cli_line_size(cli);
		break;
	case 'e':
		vec_push(&collecting->events, cli->value);
		break;
	case OPTION_MIN_LATENCY:
		collecting->hardware.min_latency = cli_number(cli, 1, UINT16_MAX);
		break;
	case 'u':
	case 'k':
		*(key == 'u' ? &collecting->hardware.user_only
			     : &collecting->hardware.kernel_only) = true;
		if (collecting->hardware.user_only && collecting->hardware.kernel_only)
			cli_usage_error(cli, "give -u or -k; for both, give neither");
		break;
	case OPTION_BACKEND:
		collecting->backend = cli_choice(cli, cli->value, backends) ? cli->value : NULL;
		break;
	default:
		break;
	}
}

static struct backend *open_collector(const void *collecting, struct session *session,
				      struct error *fallback, struct error *error)
{
	return collector_open(collecting, session, fallback, error);
}

int record_contention(struct observation *observation, const struct collector_options *collecting,
		      const char *next_command, int *program_status)
{
	struct error error;

	if (collecting->heap && scope_is_attached(&observation->scope)) {
		say("--heap needs to start the program itself; leave out -p, -a and -C");
		return EXIT_OWN_FAILURE;
	}
	if (collecting->heap && !heap_preload(&error)) {
		say("%s", error.message);
		return EXIT_OWN_FAILURE;
	}
	return observation_record(
		observation,
		&(struct recorder){ open_collector, collecting, report_fetch_names, next_command },
		program_status);
}

static int run(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = { 0 };
	struct collector_options collecting = { 0 };
	int status = 0;

	for (int key; (key = cli_next(cli));) {
		observation_parse(&observation, cli, key);
		collector_parse(&collecting, cli, key);
	}
	observation_take_command(&observation, cli);
	int failure = record_contention(&observation, &collecting, "report --hot-lines", &status);

	vec_free(&collecting.events);
	return failure ?: target_pass_on_status(status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Run a program and record how its threads use memory",
	.synopsis = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  memc2c record ./app --threads 8\n"
		    "  memc2c record --heap -o build.data -- make -j4\n"
		    "  memc2c record -p \"$(pidof memcached)\" --duration 10\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
