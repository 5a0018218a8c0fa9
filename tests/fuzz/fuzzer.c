// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's way into each parser. FUZZ_TARGET chooses one. */
#include "fuzzer.h"

#include "format/schema.h"

#include <sys/mman.h>

static const struct {
	const char *name;
	void (*run)(const u8 *bytes, size_t size);
} targets[] = {
	{ "accept", fuzz_accept },
	{ "arm64", fuzz_arm64 },
	{ "baseline", fuzz_baseline },
	{ "code", fuzz_code },
	{ "events", fuzz_events },
	{ "file", fuzz_file },
	{ "heap", fuzz_heap },
	{ "journal", fuzz_journal },
	{ "line_table", fuzz_line_table },
	{ "mailbox", fuzz_mailbox },
	{ "names", fuzz_names },
	{ "options", fuzz_options },
	{ "output", fuzz_output },
	{ "proc", fuzz_proc },
	{ "program", fuzz_program },
	{ "recording", fuzz_recording },
	{ "source", fuzz_source },
	{ "spe", fuzz_spe },
	{ "sysfs", fuzz_sysfs },
};

char *text_of_input(const u8 *bytes, size_t size)
{
	return checked(strndup((const char *)bytes, size));
}

int file_holding(const void *bytes, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		abort();
	return fd;
}

char *path_of_fd(int fd)
{
	return format("/proc/self/fd/%d", fd);
}

static void read_strings([[maybe_unused]] struct sink *sink, enum table_id table, const void *rows,
			 size_t count)
{
	const struct schema *schema = &schemas[table];

	for (const char *row = rows; count--; row += schema->row_size)
		for (size_t i = 0; i < schema->column_count; i++)
			if (schema->columns[i].style == COLUMN_STRING)
				free(text_printable(*column_string(&schema->columns[i], row)
							    ?: ""));
}

struct sink *reading_sink(void)
{
	static struct sink sink = { read_strings };

	return &sink;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	text_init();
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (equal(targets[i].name, name)) {
			targets[i].run(bytes, size);
			return 0;
		}
	}
	fprintf(stderr, "FUZZ_TARGET names no target: '%s'\n", name);
	abort();
}
