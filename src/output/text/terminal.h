// SPDX-License-Identifier: GPL-2.0-or-later
/* Plain text for people: wrapped paragraphs, aligned tables and optional colour. */
#pragma once

#include "util/base.h"

/* Of text that does not go to a terminal. */
enum {
	TEXT_WIDTH = 100
};

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_BAD,
	STYLE_WARNING,
	STYLE_GOOD,
	STYLE_SERIES
};
enum {
	SERIES_COLOURS = 6
}; /* styles from STYLE_SERIES on tell things apart */

/* For a character of a byte map. */
static inline enum style label_style(char label)
{
	return label == '.' ? STYLE_DIM
			    : STYLE_SERIES + (label - 'A' + SERIES_COLOURS * 8) % SERIES_COLOURS;
}

struct terminal {
	FILE *out;
	bool colour;
	int width; /* 0 stands for TEXT_WIDTH */
};

/* Uses colour only on a terminal, and never if NO_COLOR is set. */
struct terminal terminal_on(FILE *out);

/* In columns, leaving out escape codes. */
int text_width(const char *text);
/* The bytes of as many characters as fit. */
size_t fitting_length(const char *text, int width);
/* The bytes of the first line: up to the last space that fits, or as many as fit. */
size_t line_length(const char *text, int width);
void terminal_styled(const struct terminal *terminal, enum style style, const char *pattern, ...)
	PRINTF_LIKE(3, 4);
/* Prints a paragraph, with each line indented and no wider than the terminal. */
void terminal_paragraph(const struct terminal *terminal, int indent, enum style style,
			const char *pattern, ...) PRINTF_LIKE(4, 5);

/* The same, after a bold label, with further lines aligned under the first. */
void terminal_labelled(const struct terminal *terminal, int indent, const char *label,
		       const char *pattern, ...) PRINTF_LIKE(4, 5);

/*
 * In a title, a leading '>' aligns the column right. Two more marks are for the last column: with
 * '~' a cell that does not fit wraps between words, and with '+' every cell goes under its row if
 * one does not fit.
 */
struct grid;
struct grid *grid_new(const struct terminal *terminal, const char *const *titles);
#define GRID(terminal, ...) grid_new(terminal, (const char *const[]){ __VA_ARGS__, nullptr })
/* Shortens the text in place to `width` columns, by leaving out its middle. */
char *elide(char *text, int width);
/* Fills the next cell, row by row. */
void grid_cell(struct grid *grid, const char *pattern, ...) PRINTF_LIKE(2, 3);
void grid_style_last_cell(struct grid *grid, enum style style);
/* Adds a line under the row just filled. The last column must have a mark. */
void grid_note(struct grid *grid, const char *note);
/* Prints and frees the grid. */
void grid_print(struct grid *grid, int indent);
