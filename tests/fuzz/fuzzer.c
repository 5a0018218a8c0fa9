// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's way into each parser. FUZZ_TARGET chooses one. */
#include "analyze/analyze.h"
#include "analyze/compare/difference.h"
#include "analyze/compare/report_set.h"
#include "analyze/sleep/sleeps.h"
#include "arch/arch.h"
#include "events/event_spec.h"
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
#include "patch/plan/languages.h"
#include "patch/source/diff.h"
#include <sys/mman.h>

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
	AUTO_FREE char *path = format("/proc/self/fd/%d", fd);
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
		CLEANUP(report_set_free) struct report_set set = { 0 };

		analyze_rows(vec_extend(&set.reports, 1), &loader, &modules, &options);
		report_set_gather(&set);
		print_all_forms(&terminal, &set);
	}
	if (input_open(&input, path, &error) && read_in_parallel(&input, &states.sink, &error)) {
		CLEANUP(sleep_report_free) struct sleep_report sleeps;

		analyze_sleep_rows(&sleeps, &states, &modules, &(struct sleep_options){ 0 });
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

/* Each fix is for the type `T` and the names `a` and `b`, on the first line. */
static void plan_on(struct project *project, enum language language, enum fix_kind kind, bool own)
{
	const char *path = project->files.items->key;
	struct fix_part part = { .name = "b", .file = path, .line = 1 };
	const struct fix fix = {
		.kind = kind,
		.language = language,
		.alignment = 64,
		.type = { .name = "T",
			  .file = path,
			  .line = 1,
			  .first_member = "a",
			  .members = { (const char *[]){ "a", "b" }, 2, 2 },
			  .is_users_own = own },
		.parts = { &part, 1, 1 },
		.holder = { .name = "b", .file = "" },
		.old_size = 16,
		.new_size = 64,
		.has_site = true,
		.site = { .file = path, .line = 1 },
	};
	struct planner planner = { .project = project, .fix = &fix };
	AUTO_FCLOSE FILE *nowhere = checked(fopen("/dev/null", "we"));

	if (language == LANGUAGE_RUST)
		plan_rust(&planner);
	else if (language == LANGUAGE_GO)
		plan_go(&planner);
	else
		plan_c(&planner);
	print_diff(nowhere, &planner.edits, "/");
	vec_free(&planner.edits);
	vec_free(&planner.warnings);
}

static void patch_source(const u8 *bytes, size_t size)
{
	static const char *const paths[] = { [LANGUAGE_C] = "/nonexistent/a.c",
					     [LANGUAGE_CXX] = "/nonexistent/a.cc",
					     [LANGUAGE_RUST] = "/nonexistent/a.rs",
					     [LANGUAGE_GO] = "/nonexistent/a.go" };
	AUTO_FREE char *text = checked(strndup((const char *)bytes, size));

	for (enum language language = LANGUAGE_C; language <= LANGUAGE_GO; language++) {
		CLEANUP(project_free) struct project project = { 0 };
		struct report_source file = { paths[language], "", SOURCE_UNCHANGED, text };

		project_add_recorded(&project,
				     &(struct report_sources){ .files = { &file, 1, 1 } });
		plan_on(&project, language, FIX_ALIGN_MEMBERS, true);
		plan_on(&project, language, FIX_PAD_ELEMENTS, true);
		plan_on(&project, language, FIX_PAD_ELEMENTS, false);
		plan_on(&project, language, FIX_ALLOCATE_ALIGNED, true);
		plan_on(&project, language, FIX_ALIGN_VARIABLES, false);
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const char *target = getenv("FUZZ_TARGET") ?: "";

	text_init();
	if (equal(target, "events")) {
		parse_event_list(bytes, size);
	} else if (equal(target, "source")) {
		patch_source(bytes, size);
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
