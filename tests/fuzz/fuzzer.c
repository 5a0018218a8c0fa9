// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's way into each parser. FUZZ_TARGET chooses one. */
#include "analyze/sleep/sleeps.h"
#include "arch/arch.h"
#include "events/event_spec.h"
#include "format/columns.h"
#include "format/spe_packets.h"
#include "format/writer.h"
#include "output/html/html.h"
#include "output/json/report.h"
#include "output/report_set.h"
#include "output/sleep.h"
#include "output/text/memory.h"
#include "output/text/report.h"
#include <sys/mman.h>

static void print_other_forms(struct terminal *terminal, const struct report *report)
{
	CLEANUP(report_set_free) struct report_set set = { 0 };

	vec_push(&set.reports, report);
	report_set_gather(&set);
	print_run_summary(terminal, report);
	print_memory(terminal, report, false);
	print_numa(terminal, report, false);
	print_report_page(terminal->out, &set);
	print_difference(terminal, &set, &set);
	json_decref(report_set_sarif(&set, 0));
}

static void report_on(int fd)
{
	static FILE *nowhere;
	static struct modules modules; /* kept, since loading the C library's names takes long */
	AUTO_FREE char *path = format("/proc/self/fd/%d", fd);

	CLEANUP(loader_free) struct loader loader;
	CLEANUP(sleep_report_free) struct sleep_report sleeps;
	struct terminal terminal = { nowhere = nowhere ?: fopen("/dev/null", "we"), false };
	const struct report_options options = { .wants_traffic = true };
	struct error error;

	if (modules.entries.count > 1000)
		modules_free(&modules);
	loader_init(&loader);
	if (loader_read(&loader, path, &error)) {
		CLEANUP(names_free) struct names names;
		CLEANUP(report_free) struct report report;

		names_init(&names, &loader.recording, &modules, NULL);
		report_build(&report, &loader, &names, &options);
		print_hot_lines(&terminal, &report, &(struct text_options){ 0 });
		json_decref(report_json(&report));
		print_other_forms(&terminal, &report);
	}
	if (sleep_report_build(&sleeps, path, &(struct sleep_options){ .timeline = true }, &modules,
			       &error)) {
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

static void parse_event_list(const u8 *bytes, size_t size)
{
	AUTO_FREE char *text = checked(strndup((const char *)bytes, size));
	CLEANUP(pmus_free) struct pmus pmus = { .root = getenv("FUZZ_MACHINE") ?: "/nonexistent" };
	AUTO_VEC event_specs specs = { 0 };
	struct error error;

	parse_events(&pmus, text, &specs, &error);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const char *target = getenv("FUZZ_TARGET") ?: "";

	text_init();
	if (equal(target, "events")) {
		parse_event_list(bytes, size);
	} else if (equal(target, "arm64")) {
		for (size_t at = 0; at < size; at += 4)
			arch_arm64.decode(bytes + at, size - at, 0x400000 + at, true,
					  &(struct instruction){ 0 });
	} else if (equal(target, "spe")) {
		struct spe_decoder decoder =
			spe_decoder_over(bytes, size, size % 2 ? 0x410fd0c0 : 0);

		while (spe_next(&decoder, &(struct sample){ 0 }))
			;
	} else {
		AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);

		if (equal(target, "recording"))
			write_chunks(fd, cursor_over(bytes, size));
		else if (write(fd, bytes, size) < 0)
			abort();
		report_on(fd);
	}
	return 0;
}
