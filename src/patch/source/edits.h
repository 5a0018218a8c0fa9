// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes to source files, and the text that results. */
#pragma once

#include "patch/source/project.h"

/* What comes first, of several insertions at one place. */
enum edit_order {
	ORDER_INCLUDE,
	ORDER_DEFINITION,
	ORDER_COMMENT,
	ORDER_ATTRIBUTE,
	ORDER_CODE,
};

struct edit {
	const struct source *file;
	const char *start, *end; /* what it replaces in the file's text */
	const char *text;
	enum edit_order order;
};

/* Sorted by file and place. No two overlap. */
typedef VEC(struct edit) edit_vec;

/* The edits of one file. */
struct file_edits {
	const struct source *file;
	const struct edit *first, *end;
};

/* False if it overlaps another. One that is there already is not added again. */
bool edits_add(edit_vec *edits, struct edit edit);
/* Adds all of them, or none. */
bool edits_merge(edit_vec *edits, const edit_vec *more);
/* Steps to the next file. `current` starts zeroed. */
bool edits_next_file(const edit_vec *edits, struct file_edits *current);
/* The text in [start, end), which holds all these edits, with them applied. The caller frees it. */
char *edited_range(struct file_edits edits, const char *start, const char *end);
char *edited_text(struct file_edits edits);

/* The start of the line that holds this place in the text, before any byte-order mark. */
const char *start_of_line(const char *text, const char *at);
/* The number of line breaks in [start, end). */
size_t count_breaks(const char *start, const char *end);
