// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/counting.h"
#include "format/command_line.h"
#include <fcntl.h>

enum {
	OPTION_WARM_UP = FIRST_OWN_OPTION
};

static const struct option_spec options[] = {
	COUNTING_OPTIONS,
	{ 'r', "repeat", "N", "run each command N times (default: 10)" },
	{ OPTION_WARM_UP, "warm-up", "N",
	  "first run each command N times without counting (default: 1)" },
	{},
};

struct contender {
	char *text, *buffer;
	char *label; /* the text, or only its program */
	VEC(char *) words;
	struct results results;
};

static void contender_free(struct contender *contender)
{
	free(contender->buffer);
	free(contender->label);
	vec_free(&contender->words);
	results_free(&contender->results);
}

static bool needs_shell(const char *text)
{
	return strpbrk(text, "|&;<>()$`\\\"'*?[]{}#~!\n") ||
	       strcspn(text, "=") < strcspn(text, " \t");
}

static char *label_of(const char *text, const struct counting *counting)
{
	return counting->observation.options.with_arguments ? format("%s", text)
							    : command_program(text);
}

static void split(struct contender *contender, bool through_shell)
{
	contender->buffer = checked(strdup(contender->text));

	char *rest = contender->buffer;

	if (through_shell)
		vec_append(&contender->words, ((char *[]){ "/bin/sh", "-c", rest }), 3);
	for (char *word; !through_shell && (word = strsep(&rest, " \t"));)
		if (*word)
			vec_push(&contender->words, word);
	vec_push(&contender->words, nullptr);
}

/* The commands get no input and no output, so that all their runs are alike. */
static int run_rounds(struct counting *counting, struct contender *pair[2], u64 warm_ups, u64 runs)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC),
		       output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	CLEANUP(results_free) struct results discarded = {};
	int failure = 0, status = 0;

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	for (u64 i = 0; i < 2 * (warm_ups + runs) && !failure && !counting->target.interrupted;
	     i++) {
		struct contender *next = pair[alternates_to_second(i)];
		u64 round = i / 2 < warm_ups ? 0 : i / 2 - warm_ups + 1;

		progress("run %" PRIu64 " of %" PRIu64, round, runs);
		failure = counting_run(counting, next->words.items,
				       round ? &next->results : &discarded, &status);
		progress_end();
		failure = failure ?: run_failed(next->label, status, round);
	}
	dup2(output, STDOUT_FILENO);
	return failure;
}

static int run(struct cli *cli)
{
	CLEANUP(counting_free) struct counting counting = {};
	CLEANUP(contender_free) struct contender old = {}, new = {};
	u64 runs = DEFAULT_RUNS, warm_ups = 1;
	struct error error;

	for (int key; (key = cli_next(cli));) {
		counting_parse(&counting, cli, key);
		if (key == 'r')
			runs = cli_number(cli, 2, MAX_RUNS);
		else if (key == OPTION_WARM_UP)
			warm_ups = cli_number(cli, 0, MAX_RUNS);
	}
	char **commands = cli_operands(cli);

	if (commands[0] && commands[1] && !commands[2]) {
		old.text = text_trim(commands[0]);
		new.text = text_trim(commands[1]);
	}
	if (!is_set(old.text) || !is_set(new.text))
		cli_usage_error(cli, "give two commands, each in quotes: './before 8' './after 8'");
	old.label = label_of(old.text, &counting);
	new.label = label_of(new.text, &counting);
	/* Both or neither, or the shell's cost would look like a change. */
	split(&old, needs_shell(old.text) || needs_shell(new.text));
	split(&new, needs_shell(old.text) || needs_shell(new.text));
	if (!counting_prepare(&counting, stdout, &error))
		return cli_fail(cli, &error);
	int failure = run_rounds(&counting, (struct contender *[]){ &old, &new }, warm_ups, runs);

	if (failure)
		return failure;
	CLEANUP(baseline_free)
	struct baseline before = baseline_of(&old.results), after = baseline_of(&new.results);
	AUTO_FREE char *first = text_printable(old.label), *second = text_printable(new.label);

	if (!counting.style.json)
		fprintf(counting.style.out,
			"before: %s\nafter:  %s\nMeans of %" PRIu64 " runs each:\n\n", first,
			second, new.results.elapsed.count);
	print_comparison(&counting.style, &before, &after);
	return counting_flush(&counting) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Run two commands in turn, and show what changed",
	.synopsis = "[OPTION]... BEFORE AFTER",
	.examples =
		"  memc2c compare ./before ./after\n  memc2c compare -r 30 -e page-faults './app --small' './app --large'\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
