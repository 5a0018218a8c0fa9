// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "util/suggest.h"
#include "util/text.h"
#include <errno.h>

#define ADDRESS_OF(command) &(command),
static const struct command *const commands[] = { EACH_COMMAND(ADDRESS_OF) };

static void print_overview(FILE *out)
{
	fputs("Usage: memc2c COMMAND [OPTION]...\n\n"
	      "Finds the cache lines that a program's threads fight over.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nTo start:\n  memc2c record ./app\n  memc2c report --hot-lines\n\n"
	      "`memc2c COMMAND --help` lists a command's options. The manual is memc2c(1).\n",
	      out);
}

static int reject_command(const char *word)
{
	struct suggestion suggestion = { .typed = word };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		suggestion_offer(&suggestion, commands[i]->name);
	suggestion_offer(&suggestion, "sched");
	suggestion_offer(&suggestion, "--help");
	suggestion_offer(&suggestion, "--version");
	if (starts_with(word, "sched ") && !*suggestion.best)
		say("unknown command '%s'; use 'sched record' or 'sched report'", word);
	else if (*suggestion.best)
		say("unknown command '%s'; did you mean '%s'?", word, suggestion.best);
	else
		say("unknown command '%s' (see `memc2c --help`)", word);
	return EXIT_USAGE;
}

static int run(const struct command *command, int argc, char **argv)
{
	int status = command->run(&(struct cli){ .command = command, .argc = argc, .argv = argv });

	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
		return status;
	say("cannot write the output: %s", strerror(errno));
	return command->failure_status;
}

static bool asks_for_help(const char *word)
{
	return equal(word, "--help") || equal(word, "-h") || equal(word, "help");
}

int main(int argc, char **argv)
{
	text_init();
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (equal(argv[1], "--version") || equal(argv[1], "version")) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	if (asks_for_help(argv[1])) {
		if (argc == 2) {
			print_overview(stdout);
			return EXIT_SUCCESS;
		}
		/* `help COMMAND` is `COMMAND --help`. */
		memmove(argv + 1, argv + 2, (argc - 2) * sizeof(*argv));
		argv[argc - 1] = "--help";
	}
	int words = equal(argv[1], "sched") ? 2 : 1;

	if (words == 2 && (argc == 2 || asks_for_help(argv[2]))) {
		fprintf(argc == 2 ? stderr : stdout,
			"Usage: memc2c sched record|report [OPTION]...\n\n"
			"Explains sleep time.\n\nExamples:\n%s%s",
			sched_record_command.examples, sched_report_command.examples);
		return argc == 2 ? EXIT_USAGE : EXIT_SUCCESS;
	}
	AUTO_FREE char *name =
		words == 2 ? format("%s %s", argv[1], argv[2]) : format("%s", argv[1]);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (equal(name, commands[i]->name))
			return run(commands[i], argc - words, argv + words);
	return reject_command(name);
}
