// SPDX-License-Identifier: GPL-2.0-or-later
/* A finding laid out as paragraphs, rows and cells. Text, the browser and the page render this. */
#pragma once

#include "output/view/item.h"
#include "output/view/ranges.h"
#include "report/report_set.h"

enum column_kind {
	COLUMN_LABEL, /* the letter in the byte map */
	COLUMN_NUMBER,
	COLUMN_FIELD,
	COLUMN_WORD,
	COLUMN_THREADS,
	COLUMN_WHERE /* always the last */
};

struct view_column {
	const char *title;
	enum column_kind kind;
	int width; /* to which a narrow medium may shorten its cells; 0 if it may not */
};

struct access_row {
	const struct report_access *access;
	string_vec cells; /* one for each column */
	const char *note; /* goes under the cells; may be empty */
};

struct line_view {
	const struct report_line *line;
	struct merged_line merged; /* which the rows point into, unless they are unmerged */
	const char *heading;
	item_vec facts;
	const char *byte_map;
	VEC(struct access_row) rows;
	size_t hidden_accesses;
	item_vec chains;      /* one item for each frame */
	const char *omission; /* why some source is not shown; may be empty */
};

struct finding_view {
	const struct report *report;
	const struct set_finding *entry; /* nullptr in a view of other lines */
	size_t number;
	const char *verdict;
	enum style verdict_style;
	const char *cost, *extent;
	item_vec about;
	VEC(struct view_column) columns; /* of every line's rows */
	VEC(struct line_view) lines;
	size_t hidden_lines;
	item_vec advice;
	struct pool strings;
};

struct view_options {
	size_t first_line, max_lines;
	bool every_access; /* with all its hardware counts; else those that fit a screen */
	bool unmerged;	   /* else a run of like elements is one row */
	bool every_frame;  /* else library frames are folded */
	bool pair_counts;  /* the transfers between each two threads */
	bool nodes;	   /* the nodes and CPUs that use each line */
};

struct finding_view view_finding(const struct report_set *set, const struct set_finding *entry,
				 const struct view_options *options);
/* The report's other lines. Of the parts of a finding, it has only `about`, `columns` and `lines`.
 */
struct finding_view view_other_lines(const struct report_set *set, const struct report *report,
				     const struct view_options *options);
void finding_view_free(struct finding_view *view);
/* A cell shortened to its column's width. The caller frees it. */
char *narrow_cell(const struct view_column *column, const char *cell);
/* How many bytes from `at`, up to `end`, have the same character in a byte map. */
u32 byte_map_run(const char *map, u32 at, u32 end);
