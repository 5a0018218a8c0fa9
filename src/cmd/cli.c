// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/cli.h"

#include "os/topology.h"
#include "output/text/terminal.h"
#include "util/clock.h"
#include "util/suggest.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>

enum {
	MAX_OPTIONS = 48
};

void say(const char *pattern, ...)
{
	AUTO_FREE char *message = FORMAT_ARGUMENTS(pattern), *printable = text_printable(message);

	fprintf(stderr, "memc2c: %s\n", printable);
}

int cli_fail(const struct cli *cli, const struct error *error)
{
	say("%s", error->message);
	return cli->command->failure_status;
}

void cli_usage_error(const struct cli *cli, const char *pattern, ...)
{
	char *message = FORMAT_ARGUMENTS(pattern);

	say("%s (see `memc2c %s --help`)", message, cli->command->name);
	free(message);
	exit(MAX(cli->command->failure_status, EXIT_USAGE));
}

[[noreturn]] static void print_help(const struct command *command)
{
	struct terminal terminal = terminal_on(stdout);
	struct grid *grid = GRID(&terminal, "", "~");
	AUTO_FREE char *page = checked(strndup(command->name, strcspn(command->name, " ")));

	printf("Usage: memc2c %s %s\n\n%s.\n\nOptions:\n", command->name, command->synopsis,
	       command->summary);
	for (const struct option_spec *option = command->options; option->key; option++) {
		char letter[] = { '-', (char)option->key, ',', '\0' };

		grid_cell(grid, "%-3s --%s%s%s", option->key < FIRST_LONG_OPTION ? letter : "",
			  option->name, option->argument ? " " : "", option->argument ?: "");
		grid_cell(grid, "%s", option->help);
	}
	grid_cell(grid, "-h, --help");
	grid_cell(grid, "show this help");
	grid_print(grid, 2);
	printf("\nExamples:\n%s\nThe manual is memc2c-%s(1).\n", command->examples, page);
	exit(EXIT_SUCCESS);
}

static const struct option_spec *find_option(const struct command *command, int key)
{
	for (const struct option_spec *option = command->options; option->key; option++)
		if (option->key == key)
			return option;
	return nullptr;
}

[[noreturn]] static void reject_long_option(const struct cli *cli, const char *word)
{
	int length = (int)strcspn(word, "="), dashes = starts_with(word, "--") ? 2 : 1;
	AUTO_FREE char *name = format("%.*s", length - dashes, word + dashes);
	struct suggestion suggestion = { .typed = name };

	for (const struct option_spec *option = cli->command->options; option->key; option++)
		suggestion_offer(&suggestion, option->name);
	suggestion_offer(&suggestion, "help");
	if (*suggestion.best)
		cli_usage_error(cli, "unknown option %.*s; did you mean --%s?", length, word,
				suggestion.best);
	cli_usage_error(cli, "unknown option %.*s", length, word);
}

[[noreturn]] static void reject_option(const struct cli *cli, int key)
{
	const struct option_spec *known = find_option(cli->command, optopt);

	if (known)
		cli_usage_error(cli, "--%s %s", known->name,
				key == ':' ? "needs a value" : "takes no value");
	if (optopt)
		cli_usage_error(cli, "unknown option -%c", optopt);
	reject_long_option(cli, cli->argv[optind - 1]);
}

static bool looks_like_option(const char *word)
{
	return word[0] == '-' && word[1];
}

/* Whether the letters after a single dash are a long option, rather than several short ones. */
static bool is_meant_as_long(const struct command *command, const char *letters)
{
	const size_t shortest_abbreviation = 3;
	size_t length = strcspn(letters, "=");

	for (const struct option_spec *option = command->options; option->key; option++)
		if (length >= shortest_abbreviation && !strncmp(option->name, letters, length))
			return true;
	for (const char *letter = letters; *letter; letter++) {
		const struct option_spec *option = find_option(command, (u8)*letter);

		if (!option)
			return true;
		if (option->argument)
			break;
	}
	return false;
}

/* getopt would read -heap as -h, and -output as -o utput. */
static void reject_missing_dash(const struct cli *cli)
{
	char **next = cli->argv + optind;

	while (*next && !looks_like_option(*next) && !cli->command->runs_program)
		next++;
	const char *word = *next;

	if (word && looks_like_option(word) && word[1] != '-' && word[2] &&
	    is_meant_as_long(cli->command, word + 1))
		reject_long_option(cli, word);
}

static void reject_option_as_file(const struct cli *cli)
{
	const struct option_spec *option = cli->option;

	if (option && option->argument && equal(option->argument, "FILE") &&
	    looks_like_option(cli->value))
		cli_usage_error(cli,
				"--%s needs a file, not '%s'; for a file of that name, write ./%s",
				option->name, cli->value, cli->value);
}

int cli_next(struct cli *cli)
{
	struct option names[MAX_OPTIONS] = { { "help", no_argument, nullptr, 'h' } };
	struct option *name = names + 1;
	char letters[2 * MAX_OPTIONS] = "";
	char *letter = stpcpy(letters, cli->command->runs_program ? "+:h" : ":h");

	for (const struct option_spec *option = cli->command->options; option->key; option++) {
		int takes = option->argument ? required_argument : no_argument;

		ASSUME(name + 1 < names + MAX_OPTIONS);
		*name++ = (struct option){ option->name, takes, nullptr, option->key };
		if (option->key < FIRST_LONG_OPTION)
			letter += sprintf(letter, "%c%s", option->key, option->argument ? ":" : "");
	}

	reject_missing_dash(cli);
	int key = getopt_long(cli->argc, cli->argv, letters, names, nullptr);

	if (key == 'h')
		print_help(cli->command);
	if (key == '?' || key == ':')
		reject_option(cli, key);
	cli->option = find_option(cli->command, key);
	cli->value = optarg;
	reject_option_as_file(cli);
	return MAX(key, 0);
}

char **cli_operands(const struct cli *cli)
{
	return cli->argv + optind;
}

void cli_expect_no_operands(const struct cli *cli)
{
	if (*cli_operands(cli))
		cli_usage_error(cli, "unexpected argument '%s'", *cli_operands(cli));
}

const char *cli_input(const struct cli *cli, const char *given, const char *fallback)
{
	char **operands = cli_operands(cli);

	if (*operands && (given || operands[1]))
		cli_usage_error(cli, "unexpected argument '%s'", operands[!given]);
	if (given)
		return given;
	return *operands ?: fallback;
}

[[noreturn]] static void reject_value(const struct cli *cli, const char *expected)
{
	cli_usage_error(cli, "--%s needs %s, not '%s'", cli->option->name, expected, cli->value);
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Returns what follows the number, or nullptr if there is none. */
static const char *take_integer(const char *text, u64 *number)
{
	char *end;

	text = skip_spaces(text);
	errno = 0;
	*number = strtoull(text, &end, 10);
	return isdigit((u8)*text) && !errno ? skip_spaces(end) : nullptr;
}

static const char *take_real(const char *text, double *number)
{
	char *end;

	text = skip_spaces(text);
	*number = strtod(text, &end);
	return (isdigit((u8)*text) || *text == '.') && end != text ? skip_spaces(end) : nullptr;
}

u64 cli_number(const struct cli *cli, u64 least, u64 most)
{
	u64 number;
	const char *rest = take_integer(cli->value, &number);

	if (!rest || *rest || number < least || number > most)
		reject_value(cli,
			     format("a whole number from %" PRIu64 " to %" PRIu64, least, most));
	return number;
}

u64 cli_duration(const struct cli *cli, const char *text, u64 unit)
{
	const struct {
		const char *suffix;
		u64 nanoseconds;
	} units[] = { { "", unit },	     { "us", MICROSECOND }, { "ms", MILLISECOND },
		      { "s", SECOND },	     { "m", 60 * SECOND },  { "min", 60 * SECOND },
		      { "h", 3600 * SECOND } };
	double number;
	const char *suffix = take_real(text, &number);

	for (size_t i = 0; suffix && i < ARRAY_SIZE(units); i++) {
		double nanoseconds = number * (double)units[i].nanoseconds;

		if (starts_with(suffix, units[i].suffix) &&
		    !*skip_spaces(suffix + strlen(units[i].suffix)) && nanoseconds < 1e18)
			return (u64)(nanoseconds + 0.5);
	}
	reject_value(cli, "a time such as 1.5s or 200ms");
}

double cli_percentage(const struct cli *cli)
{
	double number;
	const char *rest = take_real(cli->value, &number);

	if (!rest || *skip_spaces(rest + (*rest == '%')) || number > 100)
		reject_value(cli, "a percentage such as 5 or 0.5%");
	return number / 100;
}

size_t cli_choice(const struct cli *cli, const char *word, const char *const *choices)
{
	string_vec all = { .items = (const char **)choices };

	for (; choices[all.count]; all.count++)
		if (equal(choices[all.count], word))
			return all.count;
	reject_value(cli, text_join(&all, ", ", " or ", all.count));
}

void cli_id_list(const struct cli *cli, u32_vec *ids)
{
	/* Spaces and newlines separate too, as pidof and pgrep print them. */
	for (const char *rest = cli->value;; rest += *rest == ',') {
		u64 id;

		rest = take_integer(rest, &id);
		if (!rest || !id || id > INT_MAX)
			reject_value(cli, "ids such as 1234 or 1234,1240");
		u32_vec_add(ids, id);
		if (!*skip_spaces(rest + (*rest == ',')))
			return;
	}
}

void cli_threads(const struct cli *cli, u32_vec *tids, string_vec *names)
{
	const char *dash = strrchr(cli->value, '-');
	u64 tid;

	if (!cli->value[strspn(cli->value, "0123456789, \n")]) {
		cli_id_list(cli, tids);
		return;
	}
	vec_push(names, cli->value);

	const char *rest = dash ? take_integer(dash + 1, &tid) : nullptr;

	if (rest && !*rest)
		u32_vec_add(tids, tid);
}

void cli_time_range(const struct cli *cli, u64 *from, u64 *to)
{
	AUTO_FREE char *first = checked(strdup(cli->value));
	char *second = strpbrk(first, ",:-");

	if (!second || strpbrk(second + 1, ",:-"))
		reject_value(cli, "two times with a comma between them, such as 0.5,2");
	*second++ = '\0';
	*from = *skip_spaces(first) ? cli_duration(cli, first, SECOND) : 0;
	*to = *skip_spaces(second) ? cli_duration(cli, second, SECOND) : 0;
	if (*skip_spaces(second) && *to <= *from)
		reject_value(cli, "a start before its end");
}

u32 cli_line_size(const struct cli *cli)
{
	u64 size;
	const char *rest = take_integer(cli->value, &size);

	if (!rest || *rest || !line_size_is_valid(size))
		reject_value(cli, "32, 64, 128 or 256");
	return size;
}

static bool shows_progress;

void progress(const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);

	shows_progress = isatty(STDERR_FILENO);
	if (shows_progress)
		fprintf(stderr, "\033[Kmemc2c: %s\r", text);
}

void progress_end(void)
{
	if (shows_progress)
		fputs("\033[K", stderr);
	shows_progress = false;
}
