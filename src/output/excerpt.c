// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/excerpt.h"
#include <fnmatch.h>
#include <sys/stat.h>

enum {
	CONTEXT = 2,
	MAX_EXCERPTS = 6,
	MAX_COLUMNS = 240,
	MAX_SOURCE_SIZE = 16 << 20
};

/* A recording from elsewhere can name any file, and a page gets passed on. */
static bool is_source_file(const char *path)
{
	struct stat status;

	return fnmatch("*.@(c|cc|cpp|cxx|c++|h|hh|hpp|hxx|inc|inl|ipp|tcc|cu|rs|go|zig|d|f|f90|f95|s)",
		       path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
	       stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static char *presentable(const char *line)
{
	char spaced[MAX_COLUMNS + 4];
	size_t length = 0;

	for (; *line && *line != '\r' && length < MAX_COLUMNS; line++)
		do
			spaced[length++] = *line == '\t' ? (char)' ' : *line;
		while (*line == '\t' && length % 4);
	spaced[length] = '\0';
	return text_printable(spaced);
}

static void add_excerpt(struct excerpts *excerpts, const struct location *where)
{
	struct excerpt excerpt = { .where = where };
	struct error ignored;
	AUTO_FREE char *text = is_source_file(where->file)
				       ? text_read_file(where->file, MAX_SOURCE_SIZE, &ignored)
				       : NULL;
	char *rest = text;

	for (u32 number = 1; is_set(rest) && number <= where->line + CONTEXT; number++) {
		const char *line = strsep(&rest, "\n");

		if (number + CONTEXT >= where->line)
			vec_push(&excerpt.lines,
				 { number, pool_take(&excerpts->strings, presentable(line)),
				   number == where->line });
	}
	if (excerpt.lines.count)
		vec_push(&excerpts->all, excerpt);
}

struct excerpts excerpts_of(const struct report_line *line)
{
	struct excerpts excerpts = { 0 };

	vec_each (access, &line->accesses) {
		bool skipped = !access->where.line || excerpts.all.count >= MAX_EXCERPTS;

		vec_each (other, &excerpts.all)
			skipped |= same_location(other->where, &access->where);
		if (!skipped)
			add_excerpt(&excerpts, &access->where);
	}
	return excerpts;
}

void excerpts_free(struct excerpts *excerpts)
{
	vec_each (excerpt, &excerpts->all)
		vec_free(&excerpt->lines);
	vec_free(&excerpts->all);
	pool_free(&excerpts->strings);
}
