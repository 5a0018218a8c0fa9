// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal.h"

#include <libsmartcols/libsmartcols.h>
#include <wchar.h>

struct grid {
	const struct terminal *terminal;
	struct libscols_table *table;
	struct libscols_line *row;
	size_t columns, cells;
};

static const char *escape_code(enum style style)
{
	static const char *const codes[STYLE_SERIES + SERIES_COLOURS] = {
		"",	    "\033[1m",	"\033[2m",  "\033[1;31m", "\033[1;33m", "\033[1;32m",
		"\033[36m", "\033[33m", "\033[35m", "\033[32m",	  "\033[34m",	"\033[31m",
	};

	return codes[style < STYLE_SERIES ? style
					  : STYLE_SERIES + (style - STYLE_SERIES) % SERIES_COLOURS];
}

struct terminal terminal_on(FILE *out)
{
	return (struct terminal){ out, isatty(fileno(out)) && !is_set(getenv("NO_COLOR")) &&
					       !equal(getenv("TERM") ?: "", "dumb") };
}

void terminal_styled(const struct terminal *terminal, enum style style, const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);
	bool styled = terminal->colour && style != STYLE_PLAIN;

	fprintf(terminal->out, "%s%s%s", styled ? escape_code(style) : "", text,
		styled ? "\033[0m" : "");
}

/* The bytes of the first line: up to the last space that fits, or as many as fit. */
static size_t line_length(const char *text, int width)
{
	size_t at = 0, last_space = 0;

	while (text[at]) {
		wchar_t character = L'?';
		size_t length = mbrtowc(&character, text + at, MB_CUR_MAX, &(mbstate_t){ 0 });

		if (text[at] == ' ')
			last_space = at;
		width -= MAX(wcwidth(character), 0);
		if (width < 0)
			return last_space ?: at;
		at += length <= MB_CUR_MAX ? length : 1;
	}
	return at;
}

void terminal_paragraph(const struct terminal *terminal, int indent, enum style style,
			const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);

	for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
		size_t length = line_length(rest, TEXT_WIDTH - indent);

		fprintf(terminal->out, "%*s", indent, "");
		terminal_styled(terminal, style, "%.*s", (int)length, rest);
		fputc('\n', terminal->out);
		rest += length;
	}
}

struct grid *grid_new(const struct terminal *terminal, const char *const *titles)
{
	struct grid *grid = NEW(struct grid);
	bool titled = false;

	grid->terminal = terminal;
	grid->table = checked(scols_new_table());
	for (; titles[grid->columns]; grid->columns++) {
		const char *title = titles[grid->columns];
		int flags = *title == '>' ? SCOLS_FL_RIGHT : *title == '~' ? SCOLS_FL_WRAP : 0;

		title += !!flags;
		titled |= *title;
		checked(scols_table_new_column(grid->table, title, 0, flags));
	}
	scols_table_enable_noheadings(grid->table, !titled);
	scols_table_enable_colors(grid->table, terminal->colour);
	scols_table_enable_noencoding(grid->table, true); /* cells are printable already */
	scols_table_set_column_separator(grid->table, "  ");
	scols_table_set_termforce(grid->table, SCOLS_TERMFORCE_ALWAYS);
	return grid;
}

void grid_cell(struct grid *grid, const char *pattern, ...)
{
	size_t column = grid->cells++ % grid->columns;

	if (!column)
		grid->row = checked(scols_table_new_line(grid->table, NULL));
	scols_line_refer_data(grid->row, column, FORMAT_ARGUMENTS(pattern));
}

void grid_style_last_cell(struct grid *grid, enum style style)
{
	scols_cell_set_color(scols_line_get_cell(grid->row, (grid->cells - 1) % grid->columns),
			     escape_code(style));
}

void grid_print(struct grid *grid, int indent)
{
	AUTO_FREE char *text = NULL;

	scols_table_set_termwidth(grid->table, TEXT_WIDTH - indent);
	scols_print_table_to_string(grid->table, &text);
	for (char *rest = is_set(text) ? text : NULL, *line; (line = strsep(&rest, "\n"));) {
		size_t length = strlen(line);

		while (length && line[length - 1] == ' ')
			length--;
		fprintf(grid->terminal->out, "%*s%.*s\n", indent, "", (int)length, line);
	}
	scols_unref_table(grid->table);
	free(grid);
}
