// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands share: their description, option parsing, help and messages. */
#pragma once

#include "util/error.h"
#include "util/text.h"

enum {
	EXIT_USAGE = 2,
	FIRST_LONG_OPTION = 256
};

#define DEFAULT_RECORDING "memc2c.data"

struct option_spec {
	int key; /* its letter, or a number from FIRST_LONG_OPTION */
	const char *name;
	const char *argument; /* how help names it; nullptr for a flag */
	const char *help;     /* starts with an ordinary word: the manual makes a sentence of it */
};

struct cli;

struct command {
	const char *name, *summary, *synopsis, *examples;
	const struct option_spec *options; /* ends with a zeroed one */
	bool runs_program;		   /* so options end at the first other word */
	int failure_status;		   /* also for bad usage, unless it is EXIT_FAILURE */
	int (*run)(struct cli *cli);
};

struct cli {
	const struct command *command;
	int argc;
	char **argv;
	const struct option_spec *option; /* the one just parsed, and its argument */
	const char *value;
};

/* The next option's key, or 0 after the last. Handles --help and mistakes itself, by exiting. */
int cli_next(struct cli *cli);
/* The words after the options, ending with nullptr. */
char **cli_operands(const struct cli *cli);
void cli_expect_no_operands(const struct cli *cli);
/* The file named by -i (`given`, or nullptr) or by the only operand, or else the default. */
const char *cli_input(const struct cli *cli, const char *given, const char *fallback);
[[noreturn]] void cli_usage_error(const struct cli *cli, const char *pattern, ...)
	PRINTF_LIKE(2, 3);

/* These parse cli->value, and exit if it is malformed. */
u64 cli_number(const struct cli *cli, u64 least, u64 most);
/* "2", "1.5s", "200ms": nanoseconds. A bare number is in `unit`. */
u64 cli_duration(const struct cli *cli, const char *text, u64 unit);
/* "5" or "5%": 0.05. */
double cli_percentage(const struct cli *cli);
/* The word's place among the choices, which end with nullptr. */
size_t cli_choice(const struct cli *cli, const char *word, const char *const *choices);
void cli_id_list(const struct cli *cli, u32_vec *ids);
/* Ids, a label such as "worker-4121", or a name. */
void cli_threads(const struct cli *cli, u32_vec *tids, string_vec *names);
/* "FROM,TO", in seconds unless a unit says otherwise. What is left out stays 0. */
void cli_time_range(const struct cli *cli, u64 *from, u64 *to);
u32 cli_line_size(const struct cli *cli);

/* One line on standard error, made printable. */
void say(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Says what went wrong, and returns the command's failure status. */
int cli_fail(const struct cli *cli, const struct error *error);
/* A passing line on standard error, if that is a terminal. */
void progress(const char *pattern, ...) PRINTF_LIKE(1, 2);
void progress_end(void);
