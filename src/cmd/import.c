// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "format/output_file.h"
#include "format/relay.h"
#include "format/writer.h"

#include <inttypes.h>

enum {
	IMPORT_CHUNK_ROWS = 1 << 16
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE", "read FILE, or standard input for - (default: perf.data)" },
	{ 'o', "output", "FILE", "write FILE (default: " DEFAULT_RECORDING ")" },
	{ 0 },
};

static bool convert(struct input *input, const char *path, struct error *error)
{
	CLEANUP(output_file_close) struct output_file file;
	CLEANUP(writer_free) struct writer writer = { 0 };

	if (!output_file_create(&file, path, error))
		return false;
	writer_init(&writer, file.fd, IMPORT_CHUNK_ROWS);
	progress("converting");

	bool read = read_in_parallel(input, &writer.sink, error);

	progress_end();
	if (!read)
		return false;
	writer_finish(&writer);
	if (!writer_check(&writer, path, error) || !output_file_install(&file, error))
		return false;
	say("wrote %s (%" PRIu64 " bytes)", path, writer.written);
	return true;
}

static int run(struct cli *cli)
{
	const char *source = NULL, *output = DEFAULT_RECORDING;
	struct error error;

	for (int key; (key = cli_next(cli));)
		*(key == 'i' ? &source : &output) = cli->value;
	source = cli_input(cli, source, "perf.data");

	CLEANUP(input_close) struct input input;

	return input_open(&input, source, &error) && convert(&input, output, &error)
		       ? EXIT_SUCCESS
		       : cli_fail(cli, &error);
}

const struct command import_command = {
	.name = "import",
	.summary = "Convert a perf.data file to a recording",
	.synopsis = "[OPTION]... [FILE]",
	.examples = "  memc2c import perf.data\n"
		    "  perf c2c record -o - ./app | memc2c import -i - -o app.data\n",
	.options = options,
	.failure_status = EXIT_FAILURE,
	.run = run,
};
