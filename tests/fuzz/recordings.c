// SPDX-License-Identifier: GPL-2.0-or-later
/* Recordings, perf.data files and SPE traces, from their bytes to every output. */
#include "fuzzer.h"

#include "analyze/analyze.h"
#include "analyze/compare/difference.h"
#include "analyze/compare/report_set.h"
#include "analyze/sleep/sleeps.h"
#include "format/columns.h"
#include "format/spe_packets.h"
#include "format/writer.h"
#include "input/relay.h"
#include "output/html/html.h"
#include "output/json/report.h"
#include "output/json/sarif.h"
#include "output/text/difference.h"
#include "output/text/report.h"
#include "output/text/sleep.h"

static void print_all_forms(struct terminal *terminal, const struct report_set *set)
{
	CLEANUP(difference_free) struct difference difference;

	print_reports(
		terminal, set,
		&(struct text_options){
			.findings = true, .run_summary = true, .memory = true, .numa = true });
	print_report_page(terminal->out, set);
	difference_find(&difference, set, set);
	print_difference(terminal, &difference);
	json_decref(report_set_json(set));
	json_decref(report_set_sarif(set));
}

static void report_on(int fd)
{
	static struct modules modules; /* kept, since loading the C library's names takes long */
	AUTO_FREE char *path = path_of_fd(fd);
	AUTO_FCLOSE FILE *nowhere = checked(fopen("/dev/null", "we"));
	struct terminal terminal = { .out = nowhere };
	CLEANUP(loader_free) struct loader loader;
	CLEANUP(states_free) struct states states;
	CLEANUP(input_close) struct input input = { .fd = -1 };
	struct error error;

	if (modules.entries.count > 1000)
		modules_free(&modules);
	loader_init(&loader);
	states_init(&states, true);
	if (loader_read(&loader, path, &error)) {
		const struct report_options options = { .wants_traffic = true,
							.wants_source = true };
		CLEANUP(report_set_free) struct report_set set = {};

		analyze_rows(vec_extend(&set.reports, 1), &loader, &modules, &options);
		report_set_gather(&set);
		print_all_forms(&terminal, &set);
	}
	if (input_open(&input, path, &error) && read_in_parallel(&input, &states.sink, &error)) {
		CLEANUP(sleep_report_free) struct sleep_report sleeps;

		analyze_sleep_rows(&sleeps, &states, &modules, &(struct sleep_options){});
		print_sleep_report(&terminal, &sleeps, false);
		print_timeline(nowhere, &sleeps);
		print_sleep_page(nowhere, &sleeps);
	}
}

/* Checksums would stop every mutation, so the input is chunks before compression: table, rows,
 * size, columns. */
static void write_chunks(int fd, struct cursor in)
{
	CLEANUP(writer_free) struct writer writer;

	writer_init(&writer, fd, 1024);
	while (cursor_left(&in) && !in.failed) {
		enum table_id table = cursor_u8(&in) % TABLE_COUNT;
		size_t count = cursor_u16(&in) % 1024, size = cursor_u16(&in);
		const u8 *columns = cursor_take(&in, size);
		AUTO_FREE void *rows = allocate(count + 1, schemas[table].row_size);

		if (columns && columns_decode(&schemas[table], rows, count, columns, size))
			writer.sink.take(&writer.sink, table, rows, count);
	}
	writer_finish(&writer);
}

void fuzz_recording(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_holding("", 0);

	write_chunks(fd, cursor_over(bytes, size));
	report_on(fd);
}

void fuzz_file(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_holding(bytes, size);

	report_on(fd);
}

void fuzz_spe(const u8 *bytes, size_t size)
{
	struct spe_decoder decoder = spe_decoder_over(bytes, size, size % 2 ? 0x410fd0c0 : 0);

	while (spe_next(&decoder, &(struct sample){}))
		;
}
