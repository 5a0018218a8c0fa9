// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/observing.h"
#include "format/command_line.h"
#include "format/output_file.h"
#include "format/writer.h"
#include "input/perf/reader.h"
#include "input/reader.h"
#include "input/relay.h"
#include "names/namer.h"

#include <inttypes.h>
#include <pthread.h>

enum {
	IMPORT_CHUNK_ROWS = 1 << 16
};

static const struct option_spec options[] = {
	{ 'i', "input", "FILE", "read FILE, or standard input if FILE is - (default: perf.data)" },
	{ 'o', "output", "FILE",
	  "write the recording to FILE, or to standard output if FILE is - (default: " DEFAULT_RECORDING
	  ")" },
	ARGUMENTS_OPTION,
	{},
};

/* Holds the command back, so that it can lose its arguments before it is written. */
struct filter {
	struct sink sink;
	struct sink *out;
	struct recording facts;
};

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct filter *filter = (struct filter *)sink;
	const struct fact *facts = rows;

	if (table != TABLE_FACTS) {
		filter->out->take(filter->out, table, rows, count);
		return;
	}
	filter->facts.sink.take(&filter->facts.sink, table, rows, count);
	for (size_t i = 0; i < count; i++)
		if (!is_one_of(facts[i].name, (const char *[]){ "command", "arguments", nullptr }))
			sink_put(filter->out, table, &facts[i]);
}

static bool copy_rows(struct input *input, struct sink *out, bool with_arguments,
		      struct error *error)
{
	struct filter filter = { .sink = { take_rows }, .out = out };

	recording_init(&filter.facts);
	bool read = read_in_parallel(input, &filter.sink, error);
	AUTO_FREE char *shown = command_to_show(&filter.facts);

	command_store(out, with_arguments ? recording_text(&filter.facts, "command") : shown,
		      with_arguments || recording_number(&filter.facts, "arguments"));
	recording_free(&filter.facts);
	return read;
}

/* Looking up names takes about as long as copying rows, so a thread reads the file again for it. */
struct naming {
	struct namer namer;
	struct modules modules;
	struct recording names;
	struct input input;
	pthread_t thread;
};

static void *name_from_file(void *context)
{
	struct naming *naming = context;

	if (read_recording(&naming->input, &naming->namer.observer, &naming->namer.warning))
		namer_finish(&naming->namer, &naming->modules);
	return nullptr;
}

/* False for a pipe, which can be read only once. */
static bool start_naming_thread(struct naming *naming, const struct input *input)
{
	AUTO_FREE char *path = format("/proc/self/fd/%d", input->fd);
	struct error ignored;

	if (!input_is_seekable(input) || !input_open(&naming->input, path, &ignored))
		return false;
	naming->input.name = input->name;
	return pthread_create(&naming->thread, nullptr, name_from_file, naming) == 0;
}

/* As copy_rows(), and adds the names that the programs on this machine give. */
static bool copy_and_name(struct input *input, struct sink *out, bool with_arguments,
			  struct error *warning, struct error *error)
{
	struct naming naming = { .input.fd = -1 };
	bool read;

	recording_init(&naming.names);
	namer_init(&naming.namer, &naming.names.sink);
	if (start_naming_thread(&naming, input)) {
		read = copy_rows(input, out, with_arguments, error);
		pthread_join(naming.thread, nullptr);
		for (enum table_id id = 0; id < TABLE_COUNT; id++)
			out->take(out, id, naming.names.tables[id].items,
				  naming.names.tables[id].count);
	} else {
		naming.namer.out = out;
		read = copy_rows(input, &naming.namer.sink, with_arguments, error);
		if (read)
			namer_finish(&naming.namer, &naming.modules);
	}
	*warning = naming.namer.warning;
	input_close(&naming.input);
	namer_free(&naming.namer);
	modules_free(&naming.modules);
	recording_free(&naming.names);
	return read;
}

static bool spares_input(const struct input *input, const struct output_file *file,
			 struct error *error)
{
	AUTO_FREE char *old = format("%s.old", file->wanted);

	if (is_open_as(input->fd, file->wanted) ||
	    (is_open_as(input->fd, old) && output_file_would_displace(file)))
		return fail(error, "writing %s would displace the input; name another file with -o",
			    file->wanted);
	return true;
}

static bool convert(struct input *input, const char *path, bool with_arguments, struct error *error)
{
	CLEANUP(output_file_close) struct output_file file;
	CLEANUP(writer_free) struct writer writer = {};

	if (!output_file_create(&file, path, OUTPUT_RECORDING, error) ||
	    !spares_input(input, &file, error))
		return false;
	writer_init(&writer, file.fd, IMPORT_CHUNK_ROWS);
	progress("converting");

	/* Our own recordings bring their names. */
	struct error warning = {};
	bool read = is_perf_data(input)
			    ? copy_and_name(input, &writer.sink, with_arguments, &warning, error)
			    : copy_rows(input, &writer.sink, with_arguments, error);

	progress_end();
	if (!read)
		return false;
	if (*warning.message)
		say("%s", warning.message);
	writer_finish(&writer);
	if (!writer_check(&writer, path, error) || !output_file_install(&file, error))
		return false;
	say("wrote %s (%" PRIu64 " bytes)", file.path, writer.written);
	return true;
}

static int run(struct cli *cli)
{
	const char *source = nullptr, *output = DEFAULT_RECORDING;
	bool with_arguments = false;
	struct error error;

	for (int key; (key = cli_next(cli));) {
		if (key == 'i')
			source = cli->value;
		else if (key == 'o')
			output = cli->value;
		else if (key == OPTION_ARGUMENTS)
			with_arguments = true;
	}
	source = cli_input(cli, source, "perf.data");

	CLEANUP(input_close) struct input input;

	if (!input_open(&input, source, &error) || !convert(&input, output, with_arguments, &error))
		return cli_fail(cli, &error);
	return EXIT_SUCCESS;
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
