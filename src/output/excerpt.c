// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/excerpt.h"

enum {
	CONTEXT = 2,
	MAX_EXCERPTS = 6,
	MAX_COLUMNS = 240
};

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

static void explain_omission(struct excerpts *excerpts, const struct location *where,
			     enum source_state state)
{
	/* Nobody expects to see the source of the system's libraries. */
	if (!excerpts->omission && !is_system_library(where->module))
		excerpts->omission = pool_format(
			&excerpts->strings, "The source in %s is not shown, because %s.",
			path_basename(where->file), source_state_reason(state));
}

static void add_excerpt(struct excerpts *excerpts, const struct source_files *files,
			const struct location *where)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct excerpt excerpt = { .where = where };
	AUTO_FREE char *text = NULL;
	enum source_state state = source_files_read(files, where->file, &text);

	if (state != SOURCE_UNCHANGED) {
		explain_omission(excerpts, where, state);
		return;
	}

	char *rest = text + (starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);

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

struct excerpts excerpts_of(const struct report *report, const struct report_line *line)
{
	struct excerpts excerpts = { 0 };

	vec_each (access, &line->accesses) {
		bool skipped = !access->where.line || excerpts.all.count >= MAX_EXCERPTS;

		vec_each (other, &excerpts.all)
			skipped |= same_location(other->where, &access->where);
		if (!skipped)
			add_excerpt(&excerpts, &report->names->sources.files, &access->where);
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
