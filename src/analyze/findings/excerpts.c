// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/excerpts.h"

#include "symbols/libraries.h"

enum {
	CONTEXT = 2,
	MAX_EXCERPTS = 6,
	MAX_COLUMNS = 1000, /* only generated code has longer lines */
	TAB_WIDTH = 4
};

struct read_file {
	const char *key; /* its path */
	enum source_state state;
	char *text;
};

typedef HASHMAP(struct read_file) file_map;

static const struct read_file *read_once(struct analysis *analysis, file_map *files,
					 const char *path)
{
	struct read_file *file = hashmap_find(files, path);

	if (!file) {
		file = hashmap_get(files, path);
		file->state = source_files_read(&analysis->names->sources.files, path, &file->text);
	}
	return file;
}

/* Up to the end of the line, with spaces for tabs. */
static const char *copy_line(struct analysis *analysis, const char *line)
{
	char spaced[MAX_COLUMNS + TAB_WIDTH];
	size_t length = 0;

	for (; *line && *line != '\r' && *line != '\n' && length < MAX_COLUMNS; line++) {
		if (*line == '\t') {
			size_t spaces = TAB_WIDTH - length % TAB_WIDTH;

			memset(spaced + length, ' ', spaces);
			length += spaces;
		} else {
			spaced[length++] = *line;
		}
	}
	spaced[length] = '\0';

	const char *text = analysis_text(analysis, spaced);

	return strcspn(line, "\r\n") ? analysis_format(analysis, "%s ...", text) : text;
}

static struct excerpt cut_excerpt(struct analysis *analysis, const char *text,
				  const struct location *where)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct excerpt excerpt = { .where = *where };

	if (starts_with(text, byte_order_mark))
		text += strlen(byte_order_mark);
	for (u32 number = 1; *text && number <= where->line + CONTEXT; number++) {
		if (number + CONTEXT >= where->line)
			vec_push(&excerpt.lines, { number, copy_line(analysis, text) });
		text = strchrnul(text, '\n');
		if (*text)
			text++;
	}
	return excerpt;
}

static bool wants_excerpt(const struct excerpts *excerpts, const struct location *where)
{
	vec_each (other, &excerpts->all)
		if (same_location(&other->where, where))
			return false;
	return where->line && excerpts->all.count < MAX_EXCERPTS;
}

static void add_excerpt(struct analysis *analysis, file_map *files, struct excerpts *excerpts,
			const struct location *where)
{
	const struct read_file *file = read_once(analysis, files, where->file);

	if (file->state == SOURCE_UNCHANGED) {
		struct excerpt excerpt = cut_excerpt(analysis, file->text, where);

		if (excerpt.lines.count)
			vec_push(&excerpts->all, excerpt);
		return;
	}
	/* Nobody expects to see the source of the system's libraries. */
	if (!excerpts->omitted_file && !is_system_library(where->module)) {
		excerpts->omitted_file = where->file;
		excerpts->omitted_state = file->state;
	}
}

void add_excerpts(struct analysis *analysis)
{
	AUTO_HASHMAP file_map files = {};

	vec_each (finding, &analysis->report->findings)
		vec_each (line, &finding->lines)
			vec_each (access, &line->accesses)
				if (wants_excerpt(&line->excerpts, &access->where))
					add_excerpt(analysis, &files, &line->excerpts,
						    &access->where);
	vec_each (file, &files)
		free(file->text);
}
