// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/record.h"

#include "cmd/commands.h"
#include "os/crowd.h"
#include "os/sysfs.h"
#include "record/contention/choice.h"
#include "record/heap/reader.h"
#include "record/sleep/recorder.h"
#include "util/clock.h"

#include <errno.h>

enum {
	OPTION_SCHED = FIRST_CHECK_OPTION,
	OPTION_ROTATE,
	OPTION_KEEP
};

static const struct option_spec options[] = {
	SESSION_OPTIONS,
	COLLECTOR_OPTIONS,
	{ OPTION_SCHED, "sched", nullptr,
	  "also record when and where threads sleep, for `memc2c sched report`" },
	{ OPTION_ROTATE, "rotate", "TIME",
	  "start a new file at intervals of TIME, such as 10m, and add the date to each file's name" },
	{ OPTION_KEEP, "keep", "N",
	  "with --rotate, delete all but the last N files that this run finished" },
	{},
};

/* nullptr for "auto". */
static const char *parse_backend(const struct cli *cli)
{
	AUTO_VEC string_vec names = {};

	list_backend_names(&names);
	return cli_choice(cli, cli->value, names.items) ? cli->value : nullptr;
}

void collector_parse(struct collector_options *collecting, const struct cli *cli, int key)
{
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
		collecting->hardware.user_only |= key == 'u';
		collecting->hardware.kernel_only |= key == 'k';
		if (collecting->hardware.user_only && collecting->hardware.kernel_only)
			cli_usage_error(cli, "give -u or -k; for both, give neither");
		break;
	case OPTION_BACKEND:
		collecting->backend = parse_backend(cli);
		break;
	default:
		break;
	}
}

static void print_command(const char *prefix, const struct cli *cli, const char *option)
{
	AUTO_FREE char *program = text_command_line((char *[]){ program_invocation_name, nullptr });
	AUTO_FREE char *arguments = text_command_line(cli->argv + 1);
	AUTO_FREE char *line =
		format("%s%s %s%s %s", prefix, program, cli->command->name, option, arguments);
	AUTO_FREE char *printable = text_printable(line);

	fprintf(stderr, "  %s\n", printable);
}

void print_ways_out(const struct cli *cli, int perf_failure)
{
	if (perf_failure == EACCES) {
		fputs("To use perf events, run one of these:\n", stderr);
		print_command("sudo ", cli, "");
		if (sysfs_number(2, "/proc/sys/kernel/perf_event_paranoid") > 2)
			print_command("sudo sysctl kernel.perf_event_paranoid=2 && ", cli, "");
	} else if (perf_failure == EPERM) {
		fputs("To use perf events, start the container like this:\n  docker run --cap-add PERFMON ...\n",
		      stderr);
	}
	fputs("To use ptrace, which can cut the program's system calls short (see memc2c-record(1)), run:\n",
	      stderr);
	print_command("", cli, " --backend ptrace");
}

int record_contention(const struct cli *cli, struct observation *observation,
		      const struct collector_options *collecting, const char *next_command,
		      int *program_status)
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

	observation->options.backends[0] = contention_backend(collecting);

	int failure = observation_record(observation, next_command, program_status);

	if (observation->perf_failure)
		print_ways_out(cli, observation->perf_failure);
	return failure;
}

static void parse_rotation(struct rotation_options *rotation, const struct cli *cli, int key)
{
	if (key == OPTION_KEEP)
		rotation->keep = cli_number(cli, 1, UINT32_MAX);
	if (key != OPTION_ROTATE)
		return;
	rotation->interval = cli_duration(cli, cli->value, SECOND);
	if (rotation->interval < SECOND)
		cli_usage_error(cli, "--rotate needs at least 1s");
}

static void check_rotation(const struct observation *observation, const struct cli *cli)
{
	const char *output = observation->output;

	if (!observation->rotation.interval) {
		if (observation->rotation.keep)
			cli_usage_error(cli, "--keep needs --rotate");
		return;
	}
	if (observation->options.backends[1].open)
		cli_usage_error(cli, "--sched sums over a whole run; leave out --rotate");
	if (output && (!*output || equal(output, "-") || starts_with(output, "/dev/fd/") ||
		       starts_with(output, "/dev/std") || equal(output, "/dev/null")))
		cli_usage_error(cli, "--rotate writes files; give -o the start of their names");
}

static int run(struct cli *cli)
{
	CLEANUP(observation_free) struct observation observation = {};
	struct collector_options collecting = {};
	const struct sched_options sleeping = { .source = SOURCE_BEST };
	int status = 0;

	for (int key; (key = cli_next(cli));) {
		observation_parse(&observation, cli, key);
		collector_parse(&collecting, cli, key);
		parse_rotation(&observation.rotation, cli, key);
		if (key == OPTION_SCHED)
			observation.options.backends[1] = sleep_backend(&sleeping);
	}
	observation_take_command(&observation, cli);
	check_rotation(&observation, cli);

	char *const *command = observation.options.command;
	bool child_has_recorded = !(command && *command) && escape_crowd(&status);
	int failure = 0;

	if (!child_has_recorded)
		failure = record_contention(cli, &observation, &collecting, "report --hot-lines",
					    &status);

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
