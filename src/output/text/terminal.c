// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/terminal.h"

#include <libsmartcols/libsmartcols.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "util/vec.h"

enum {
	MIN_WIDTH = 80,
	MAX_WIDTH = 140,
	INDENT_BELOW = 11,
	MIN_WRAPPED_WIDTH = 20
};

/* What becomes of a cell of the last column that does not fit. */
enum overflow {
	OVERFLOW_UNHANDLED,
	OVERFLOW_WRAPS,
	OVERFLOW_GOES_BELOW
};

struct last_cell {
	char *text;
	char *note; /* may be nullptr */
};

struct grid {
	const struct terminal *terminal;
	struct libscols_table *table;
	struct libscols_line *row;
	size_t columns, cells;
	enum overflow overflow;
	/* Only if we handle its overflow. It starts with its title, if there are titles. */
	VEC(struct last_cell) last_column;
};

static const char *escape_code(enum style style)
{
	static const char *const codes[STYLE_SERIES] = {
		[STYLE_PLAIN] = "",
		[STYLE_BOLD] = "\033[1m",
		[STYLE_DIM] = "\033[2m",
		[STYLE_BAD] = "\033[1;31m",
		[STYLE_WARNING] = "\033[1;33m",
		[STYLE_GOOD] = "\033[1;32m",
	};
	static const char *const series[SERIES_COLOURS] = {
		"\033[36m", "\033[33m", "\033[35m", "\033[32m", "\033[34m", "\033[31m",
	};

	if (style < STYLE_SERIES)
		return codes[style];
	return series[(style - STYLE_SERIES) % SERIES_COLOURS];
}

struct terminal terminal_on(FILE *out)
{
	bool refuses_colour = is_set(getenv("NO_COLOR")) || equal(getenv("TERM") ?: "", "dumb");
	struct terminal terminal = { .out = out, .colour = isatty(fileno(out)) && !refuses_colour };
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col)
		terminal.width = MIN(MAX(size.ws_col, MIN_WIDTH), MAX_WIDTH);
	return terminal;
}

static int width_of(const struct terminal *terminal)
{
	return terminal->width ? terminal->width : TEXT_WIDTH;
}

void terminal_styled(const struct terminal *terminal, enum style style, const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);

	if (terminal->colour && style != STYLE_PLAIN)
		fprintf(terminal->out, "%s%s\033[0m", escape_code(style), text);
	else
		fputs(text, terminal->out);
}

/* Steps over one character, and returns the columns that it takes. */
static int step(const char **text)
{
	wchar_t character = L'?';
	size_t length = mbrtowc(&character, *text, MB_CUR_MAX, &(mbstate_t){});

	*text += length <= MB_CUR_MAX ? length : 1;
	return MAX(wcwidth(character), 0);
}

int text_width(const char *text)
{
	int width = 0;

	while (*text) {
		if (*text == '\033')
			text += MIN(strcspn(text, "m") + 1, strlen(text));
		else
			width += step(&text);
	}
	return width;
}

size_t fitting_length(const char *text, int width)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		width -= step(&next);
		if (width < 0)
			break;
	}
	return end - text;
}

char *elide(char *text, int width)
{
	int total = text_width(text), head = width / 3;

	if (total > width + 1) {
		const char *tail = text + fitting_length(text, total - (width - head) + 3);
		char *gap = text + fitting_length(text, head);

		memmove(mempcpy(gap, "..", 2), tail, strlen(tail) + 1);
	}
	return text;
}

size_t line_length(const char *text, int width)
{
	size_t length = fitting_length(text, width);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : nullptr;

	return space && space > text ? (size_t)(space - text) : length;
}

/* The first line's indent has been printed already. */
static void wrap(const struct terminal *terminal, int indent, enum style style, const char *text)
{
	do {
		size_t length = line_length(text, width_of(terminal) - indent);

		terminal_styled(terminal, style, "%.*s", (int)length, text);
		text += length + strspn(text + length, " ");
		fprintf(terminal->out, "\n%*s", *text ? indent : 0, "");
	} while (*text);
}

void terminal_paragraph(const struct terminal *terminal, int indent, enum style style,
			const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);

	fprintf(terminal->out, "%*s", indent, "");
	wrap(terminal, indent, style, text);
}

void terminal_labelled(const struct terminal *terminal, int indent, const char *label,
		       const char *pattern, ...)
{
	AUTO_FREE char *text = FORMAT_ARGUMENTS(pattern);

	terminal_styled(terminal, STYLE_BOLD, "%*s%s ", indent, "", label);
	wrap(terminal, indent + (int)strlen(label) + 1, STYLE_PLAIN, text);
}

static enum overflow overflow_of(const char *title)
{
	if (*title == '~')
		return OVERFLOW_WRAPS;
	if (*title == '+')
		return OVERFLOW_GOES_BELOW;
	return OVERFLOW_UNHANDLED;
}

struct grid *grid_new(const struct terminal *terminal, const char *const *titles)
{
	struct grid *grid = NEW(struct grid);
	const char *text = "";
	bool titled = false;

	grid->terminal = terminal;
	grid->table = checked(scols_new_table());
	for (; titles[grid->columns]; grid->columns++) {
		const char *title = titles[grid->columns];
		int flags = *title == '>' ? SCOLS_FL_RIGHT : 0;

		text = title + strspn(title, ">~+");
		titled |= is_set(text);
		grid->overflow = overflow_of(title);
		if (grid->overflow == OVERFLOW_UNHANDLED)
			checked(scols_table_new_column(grid->table, text, 0, flags));
	}
	if (titled && grid->overflow != OVERFLOW_UNHANDLED)
		vec_push(&grid->last_column, { .text = format("%s", text) });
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
		grid->row = checked(scols_table_new_line(grid->table, nullptr));
	char *text = FORMAT_ARGUMENTS(pattern);

	if (grid->overflow != OVERFLOW_UNHANDLED && column == grid->columns - 1)
		vec_push(&grid->last_column, { .text = text });
	else
		scols_line_refer_data(grid->row, column, text);
}

void grid_style_last_cell(struct grid *grid, enum style style)
{
	scols_cell_set_color(scols_line_get_cell(grid->row, (grid->cells - 1) % grid->columns),
			     escape_code(style));
}

void grid_note(struct grid *grid, const char *note)
{
	vec_last(&grid->last_column)->note = format("%s", note);
}

/* It is decided for all rows at once, so that they look alike. */
static bool has_room_for_last_column(const struct grid *grid, int column)
{
	int room = width_of(grid->terminal) - column;

	if (grid->overflow == OVERFLOW_WRAPS && room >= MIN_WRAPPED_WIDTH)
		return true;
	vec_each (cell, &grid->last_column)
		if (text_width(cell->text) > room)
			return false;
	return true;
}

/* Where the last cell of each row goes. */
struct last_place {
	bool is_below;
	int column; /* if it is not below */
	int indent; /* of all that goes below */
};

/* The row has taken `used` columns so far. */
static void finish_row(const struct grid *grid, size_t row, int used,
		       const struct last_place *place)
{
	const struct terminal *terminal = grid->terminal;
	bool is_title = row == 0 && !scols_table_is_noheadings(grid->table);
	struct last_cell cell = {};

	if (row < grid->last_column.count)
		cell = grid->last_column.items[row];
	if (is_set(cell.text) && !place->is_below) {
		fprintf(terminal->out, "%*s", place->column - used, "");
		wrap(terminal, place->column, STYLE_PLAIN, cell.text);
	} else {
		fputc('\n', terminal->out);
		if (is_set(cell.text) && !is_title)
			terminal_paragraph(terminal, place->indent, STYLE_DIM, "%s", cell.text);
	}
	if (is_set(cell.note))
		terminal_paragraph(terminal, place->indent, STYLE_DIM, "%s", cell.note);
}

static void cut_trailing_spaces(char *line)
{
	size_t length = strlen(line);

	while (length && line[length - 1] == ' ')
		length--;
	line[length] = '\0';
}

void grid_print(struct grid *grid, int indent)
{
	AUTO_FREE char *text = nullptr;
	AUTO_VEC VEC(char *) lines = {};
	int widest = 0;

	/* libsmartcols wraps inside words, so it gets all the width that it wants. */
	if (grid->overflow == OVERFLOW_UNHANDLED)
		scols_table_set_termwidth(grid->table,
					  MAX(width_of(grid->terminal), TEXT_WIDTH) - indent);
	else
		scols_table_set_termwidth(grid->table, INT16_MAX);
	scols_print_table_to_string(grid->table, &text);
	for (char *rest = is_set(text) ? text : nullptr; rest;) {
		char *line = strsep(&rest, "\n");

		cut_trailing_spaces(line);
		widest = MAX(widest, text_width(line));
		vec_push(&lines, line);
	}

	struct last_place place = { .column = indent + widest + 2,
				    .indent = indent + INDENT_BELOW };

	place.is_below = !has_room_for_last_column(grid, place.column);
	vec_each (line, &lines) {
		fprintf(grid->terminal->out, "%*s%s", indent, "", *line);
		finish_row(grid, line - lines.items, indent + text_width(*line), &place);
	}
	vec_each (cell, &grid->last_column) {
		free(cell->text);
		free(cell->note);
	}
	vec_free(&grid->last_column);
	scols_unref_table(grid->table);
	free(grid);
}
