// SPDX-License-Identifier: GPL-2.0-or-later
#include "patch/source/diff.h"

#include <ctype.h>
#include <libgen.h>

enum {
	CONTEXT = 3
};

/* Whole lines of the old text, and those that take their place. */
struct changed_lines {
	const char *start, *end;
	char *text;
};

typedef VEC(struct changed_lines) change_vec;

char *diff_folder(const edit_vec *edits, const char *here)
{
	AUTO_FREE char *copy = checked(strdup(here));
	char *folder = copy;

	vec_each (edit, edits)
		while (strlen(folder) > 1 && !path_is_within(edit->file->path, folder))
			folder = dirname(folder);
	return checked(strdup(folder));
}

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + (*at == '\n');
}

static size_t count_lines(const char *start, const char *end)
{
	return count_breaks(start, end) + (end > start && end[-1] != '\n');
}

/* These leave out lines that the edits only put others beside. */
static void trim_start(struct changed_lines *change)
{
	size_t length = next_line(change->start) - change->start;

	if (change->start == change->end || change->start[length - 1] != '\n' ||
	    strncmp(change->start, change->text, length) != 0)
		return;
	change->start += length;
	memmove(change->text, change->text + length, strlen(change->text + length) + 1);
}

static void trim_end(struct changed_lines *change)
{
	char *end = strchr(change->text, '\0');

	while (change->end > change->start && end > change->text) {
		const char *old = start_of_line(change->start, change->end - 1);
		char *new = (char *)start_of_line(change->text, end - 1);

		if (change->end - old != end - new || memcmp(old, new, end - new) != 0)
			return;
		change->end = old;
		end = new;
		*end = '\0';
	}
}

static change_vec find_changes(struct file_edits edits)
{
	change_vec changes = {};
	const char *text = edits.file->text;

	for (struct file_edits run = edits; run.first < edits.end; run.first = run.end) {
		struct changed_lines change = { start_of_line(text, run.first->start),
						next_line(run.first->end), nullptr };

		for (run.end = run.first + 1; run.end < edits.end; run.end++) {
			if (start_of_line(text, run.end->start) >= change.end)
				break;
			change.end = next_line(run.end->end);
		}
		change.text = edited_range(run, change.start, change.end);
		trim_end(&change);
		trim_start(&change);
		vec_push(&changes, change);
	}
	return changes;
}

static void print_lines(FILE *out, char sign, const char *start, const char *end)
{
	for (const char *next; start < end; start = next) {
		next = next_line(start);
		fputc(sign, out);
		fwrite(start, 1, next - start, out);
		if (next[-1] != '\n')
			fputs("\n\\ No newline at end of file\n", out);
	}
}

/* `shift` counts the lines that earlier hunks added. */
static void print_hunk(FILE *out, const char *text, const struct changed_lines *first,
		       const struct changed_lines *last, size_t *shift)
{
	const char *start = first->start, *end = last->end;

	for (int i = 0; i < CONTEXT; i++) {
		start = start > text ? start_of_line(text, start - 1) : text;
		end = next_line(end);
	}

	size_t line = count_breaks(text, start) + 1, old = count_lines(start, end), new = old;

	for (const struct changed_lines *change = first; change <= last; change++)
		new += count_lines(change->text, strchr(change->text, '\0')) -
		       count_lines(change->start, change->end);
	fprintf(out, "@@ -%zu,%zu +%zu,%zu @@\n", line, old, line + *shift, new);
	*shift += new - old;
	for (const struct changed_lines *change = first; change <= last; change++) {
		print_lines(out, ' ', start, change->start);
		print_lines(out, '-', change->start, change->end);
		print_lines(out, '+', change->text, strchr(change->text, '\0'));
		start = change->end;
	}
	print_lines(out, ' ', start, end);
}

/* A tab ends a name with spaces. Any stranger name is written as a C string. */
static void print_name(FILE *out, const char *marker, const char *side, const char *path)
{
	AUTO_FREE char *printable = text_printable(path);

	if (equal(printable, path) && !strpbrk(path, "\"\\")) {
		fprintf(out, "%s %s/%s%s\n", marker, side, path, strchr(path, ' ') ? "\t" : "");
		return;
	}
	fprintf(out, "%s \"%s/", marker, side);
	for (; *path; path++) {
		bool is_plain = isascii(*path) && isprint((u8)*path) && !strchr("\"\\", *path);

		fprintf(out, is_plain ? "%c" : "\\%03o", (u8)*path);
	}
	fputs("\"\n", out);
}

static void print_file(FILE *out, struct file_edits edits, const char *path)
{
	AUTO_VEC change_vec changes = find_changes(edits);
	const struct changed_lines *first = changes.items;
	size_t shift = 0;

	print_name(out, "---", "a", path);
	print_name(out, "+++", "b", path);
	vec_each (change, &changes) {
		if (change < vec_last(&changes) &&
		    count_breaks(change->end, change[1].start) <= 2 * CONTEXT)
			continue;
		print_hunk(out, edits.file->text, first, change, &shift);
		first = change + 1;
	}
	vec_each (change, &changes)
		free(change->text);
}

void print_diff(FILE *out, const edit_vec *edits, const char *folder)
{
	for (struct file_edits file = {}; edits_next_file(edits, &file);) {
		const char *path = file.file->path;

		if (path_is_within(path, folder))
			path += strlen(folder);
		print_file(out, file, path + strspn(path, "/"));
	}
}
