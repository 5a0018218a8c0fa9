// SPDX-License-Identifier: GPL-2.0-or-later
/* Small files that users write or keep: accept files, baselines, journals and earlier outputs. */
#include "fuzzer.h"

#include "analyze/compare/accept.h"
#include "format/output_kind.h"
#include "output/text/counts.h"
#include "output/text/rulings.h"
#include "patch/trial/files.h"

/* What is printed, so that it can be checked. */
struct screen {
	FILE *out;
	char *text;
	size_t size;
};

static void screen_open(struct screen *screen)
{
	screen->out = checked(open_memstream(&screen->text, &screen->size));
}

/* A file must not be able to send commands to the terminal. */
static void screen_close(struct screen *screen)
{
	fclose(screen->out);
	if (strpbrk(screen->text, "\a\b\r\033"))
		abort();
	free(screen->text);
}

void fuzz_accept(const u8 *bytes, size_t size)
{
	const char *aliases[] = { "s.a", "struct t<int, 2>.b", "data in f()::{lambda()#1} (2)" };
	const struct finding finding = { .name = "s.a, s.c[] and 3 more",
					 .key = aliases[0],
					 .key_name = aliases[0],
					 .aliases = { .items = aliases,
						      .count = ARRAY_SIZE(aliases) } };
	struct report_set set = { .findings = { &(struct set_finding){ .finding = &finding }, 1,
						1 } };
	CLEANUP(unmatched_lines_free) struct unmatched_lines unmatched = {};
	CLEANUP(screen_close) struct screen screen;
	AUTO_CLOSE int fd = file_holding(bytes, size);
	AUTO_FREE char *path = path_of_fd(fd);
	AUTO_FREE char *text = text_read_file(path, size, &(struct error){});

	screen_open(&screen);
	accept_findings(&set, text ?: "", &unmatched);
	print_unmatched_lines(&(struct terminal){ .out = screen.out }, "accept", &unmatched);
}

void fuzz_baseline(const u8 *bytes, size_t size)
{
	struct measure measure = { "elapsed", "s", { .count = 10, .mean = 1, .squares = 0.01 } };
	const struct baseline present = { .measures = { &measure, 1, 1 } };
	CLEANUP(baseline_free) struct baseline saved = {};
	CLEANUP(screen_close) struct screen screen;
	AUTO_CLOSE int fd = file_holding(bytes, size);
	AUTO_FREE char *path = path_of_fd(fd);

	screen_open(&screen);
	if (!baseline_load(&saved, path, &(struct error){}))
		return;
	print_comparison(&(struct count_style){ .out = screen.out }, &saved, &present);
	print_comparison(&(struct count_style){ .out = screen.out, .json = true }, &saved,
			 &present);
}

/* No file that it names exists, so none is touched. */
void fuzz_journal(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_holding(bytes, size);

	use_fake_files("", 0);
	journal_restore(fd, nullptr, &(struct error){});
	use_real_files();
}

/* A file that is in the way of an output. This asks whether it is of each kind. */
void fuzz_output(const u8 *bytes, size_t size)
{
	AUTO_CLOSE int fd = file_holding(bytes, size);
	AUTO_FREE char *path = path_of_fd(fd);

	output_may_append_counts(path, &(struct error){});
}
