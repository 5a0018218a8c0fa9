// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "format/schema.h"
#include "input/reader.h"
#include "util/text.h"

#include <inttypes.h>

static const struct option_spec options[] = {
	{ 'i', "input", "FILE",
	  "read FILE, or standard input if FILE is - (default: " DEFAULT_RECORDING ")" },
	{},
};

static void print_field(const struct column *column, const void *row)
{
	if (column->style == COLUMN_STRING) {
		AUTO_FREE char *text = text_printable(*column_string(column, row) ?: "");

		if (*text)
			printf("\t%s=%s", column->name, text);
	} else if (column_get(column, row)) {
		printf(column->style == COLUMN_ADDRESS ? "\t%s=%#" PRIx64 : "\t%s=%" PRIu64,
		       column->name, column_get(column, row));
	}
}

static void print_rows([[maybe_unused]] struct sink *sink, enum table_id table, const void *rows,
		       size_t count)
{
	const struct schema *schema = &schemas[table];

	for (const char *row = rows; count--; row += schema->row_size) {
		fputs(schema->name, stdout);
		for (size_t c = 0; c < schema->column_count; c++)
			print_field(&schema->columns[c], row);
		putchar('\n');
	}
}

static int run(struct cli *cli)
{
	const char *input = nullptr;
	struct error error;

	while (cli_next(cli))
		input = cli->value;
	input = cli_input(cli, input, DEFAULT_RECORDING);
	if (!read_recording_file(input, &(struct sink){ print_rows }, &error))
		return cli_fail(cli, &error);
	return EXIT_SUCCESS;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "Print every row of a recording",
	.synopsis = "[OPTION]... [FILE]",
	.examples = "  memc2c dump | grep ^coverage\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
