// SPDX-License-Identifier: GPL-2.0-or-later
/* Command lines, and the values of their options. */
#include "fuzzer.h"

#include "cmd/cli.h"
#include "events/event_spec.h"
#include "format/command_line.h"
#include "os/sysfs.h"
#include "util/clock.h"

#include <getopt.h>
#include <sanitizer/lsan_interface.h>
#include <setjmp.h>

enum {
	MAX_WORDS = 16
};

static const struct option_spec options[] = {
	{ 'C', "cpu", "LIST", "" },
	{ 'd', "duration", "TIME", "" },
	{ 'l', "line-size", "BYTES", "" },
	{ 'o', "output", "FILE", "" },
	{ 'p', "pid", "PID,...", "" },
	{ 'q', "quiet", nullptr, "" },
	{ 'r', "repeat", "N", "" },
	{ 's', "threshold", "PERCENT", "" },
	{ 't', "thread", "THREAD", "" },
	{ 'T', "time", "FROM,TO", "" },
	{},
};

struct values {
	u32_vec numbers;
	string_vec names;
	u64 from, to;
};

static jmp_buf *on_exit_call;

[[noreturn]] void __real_exit(int status);

/* Bad usage ends the process, so the linker sends exit() here. */
[[noreturn]] void __wrap_exit(int status)
{
	if (on_exit_call)
		longjmp(*on_exit_call, 1);
	__real_exit(status);
}

static void parse_value(const struct cli *cli, int key, struct values *values)
{
	if (key == 'C')
		parse_cpu_list(cli->value, &values->numbers);
	else if (key == 'd')
		cli_duration(cli, cli->value, SECOND);
	else if (key == 'l')
		cli_line_size(cli);
	else if (key == 'p')
		cli_id_list(cli, &values->numbers);
	else if (key == 'r')
		cli_number(cli, 1, 100);
	else if (key == 's')
		cli_percentage(cli);
	else if (key == 't')
		cli_threads(cli, &values->numbers, &values->names);
	else if (key == 'T')
		cli_time_range(cli, &values->from, &values->to);
}

static void parse_until_exit(struct cli *cli, struct values *values)
{
	jmp_buf exited;

	/* This makes getopt forget the last command line. */
	optind = 0;
	[[maybe_unused]] int nothing = getopt(1, cli->argv, cli->command->runs_program ? "+" : "");

	/* What is held at an exit is no leak. */
	__lsan_disable();
	on_exit_call = &exited;
	if (!setjmp(exited))
		for (int key; (key = cli_next(cli));)
			parse_value(cli, key, values);
	on_exit_call = nullptr;
	__lsan_enable();
}

/* Each line is a word. */
void fuzz_options(const u8 *bytes, size_t size)
{
	const struct command command = { .name = "fuzz",
					 .summary = "",
					 .synopsis = "",
					 .examples = "",
					 .options = options,
					 .runs_program = size % 2 };
	AUTO_FREE char *text = text_of_input(bytes, size);
	char *words[MAX_WORDS + 1] = { "fuzz" };
	struct cli cli = { .command = &command, .argc = 1, .argv = words };
	struct values values = {};

	free(command_program(text));
	for (char *rest = text; rest && cli.argc < MAX_WORDS;)
		words[cli.argc++] = strsep(&rest, "\n");
	free(command_text(words, true));
	parse_until_exit(&cli, &values);
	vec_free(&values.numbers);
	vec_free(&values.names);
}

void fuzz_events(const u8 *bytes, size_t size)
{
	AUTO_FREE char *text = text_of_input(bytes, size);
	CLEANUP(pmus_free) struct pmus pmus = { .root = getenv("FUZZ_MACHINE") ?: "/nonexistent" };
	AUTO_VEC event_specs specs = {};
	struct error error;

	parse_events(&pmus, text, &specs, &error);
}
