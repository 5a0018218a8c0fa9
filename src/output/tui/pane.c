// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/tui/pane.h"

#include "output/view/finding.h"
#include "output/view/runs.h"
#include "output/words/phrases.h"
#include "output/words/scaling.h"

#define TEXT(...) pool_format(&pane->strings, __VA_ARGS__)

enum {
	LABEL_WIDTH = 6,
	INDENT = 2,
	FRAME_INDENT = 5,
	INDENT_BELOW = 13,
	GAP = 2
};

static void put(struct pane *pane, enum style style, const char *text)
{
	vec_push(&pane->pieces,
		 { pane->rows, pane->column, style, pool_add(&pane->strings, text) });
	pane->column += text_width(text);
}

static void end_row(struct pane *pane)
{
	pane->rows++;
	pane->column = 0;
}

void pane_paragraph(struct pane *pane, u32 indent, enum style style, const char *text)
{
	do {
		pane->column = MAX(pane->column, indent);
		size_t length =
			line_length(text, (int)(MAX(pane->width, pane->column + 8) - pane->column));
		put(pane, style, TEXT("%.*s", (int)length, text));
		end_row(pane);
		text += length + strspn(text + length, " ");
	} while (*text);
}

/* A label is not repeated. */
static void put_items(struct pane *pane, u32 indent, const item_vec *items)
{
	vec_each (item, items) {
		if (item == items->items || !equal(item->label, item[-1].label))
			put(pane, STYLE_BOLD, item->label);
		pane_paragraph(pane, indent, *item->label ? STYLE_PLAIN : item->style, item->text);
	}
}

static void put_heading(struct pane *pane, const char *text)
{
	end_row(pane);
	pane_paragraph(pane, 0, STYLE_BOLD, text);
}

static void put_byte_map(struct pane *pane, const char *map)
{
	u32 size = strlen(map), each = MIN(size, pane->width >= 66 ? 64 : 32);

	for (u32 row = 0; row < size; row += each) {
		for (u32 at = row; at < row + each; at += 8) {
			pane->column = 2 + at - row;
			put(pane, STYLE_DIM, TEXT("%u", at));
		}
		end_row(pane);
		pane->column = 2;
		for (u32 at = row; at < row + each; at++)
			put(pane, label_style(map[at]), TEXT("%c", map[at]));
		end_row(pane);
	}
}

/* For a pane that is too narrow for a table: each cell follows its title. */
static void put_narrow_row(struct pane *pane, const struct finding_view *view,
			   const struct access_row *row)
{
	const char *field = "", *rest = "";

	for (size_t i = 0; i < row->cells.count; i++) {
		const struct view_column *column = &view->columns.items[i];
		const char *cell = row->cells.items[i];

		if (column->kind == COLUMN_FIELD)
			field = cell;
		else if (column->kind == COLUMN_WORD)
			rest = TEXT("%s  %s", rest, cell);
		else if (column->kind == COLUMN_NUMBER || column->kind == COLUMN_THREADS)
			rest = TEXT("%s  %s %s", rest, column->title, cell);
	}
	pane->column = 2;
	put(pane, label_style(row->access->label), TEXT("%c", row->access->label));
	pane_paragraph(pane, 4, STYLE_PLAIN, TEXT("%s%s", field, rest));
	pane_paragraph(pane, 6, STYLE_DIM, *vec_last(&row->cells));
	if (*row->note)
		pane_paragraph(pane, 6, STYLE_DIM, row->note);
}

static const char *cell_of(struct pane *pane, const struct finding_view *view,
			   const struct access_row *row, size_t column)
{
	return pool_take(&pane->strings,
			 narrow_cell(&view->columns.items[column], row->cells.items[column]));
}

/* Where each column starts, and then where the last one ends. */
static u32_vec place_columns(struct pane *pane, const struct finding_view *view,
			     const struct line_view *line)
{
	u32_vec starts = {};

	vec_push(&starts, INDENT);
	for (size_t i = 0; i < view->columns.count; i++) {
		int width = text_width(view->columns.items[i].title);

		vec_each (row, &line->rows)
			width = MAX(width, text_width(cell_of(pane, view, row, i)));
		vec_push(&starts, starts.items[i] + width + GAP);
	}
	return starts;
}

/* The first `count` cells of a row, or the titles if `row` is nullptr. */
static void put_cells(struct pane *pane, const struct finding_view *view,
		      const struct access_row *row, const u32_vec *starts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct view_column *column = &view->columns.items[i];
		const char *text = row ? cell_of(pane, view, row, i) : column->title;
		enum style style = row ? STYLE_PLAIN : STYLE_DIM;

		pane->column = starts->items[i];
		if (column->kind == COLUMN_NUMBER)
			pane->column = starts->items[i + 1] - GAP - text_width(text);
		if (column->kind == COLUMN_LABEL && row)
			style = label_style(*text);
		put(pane, style, text);
	}
	end_row(pane);
}

static void put_rows(struct pane *pane, const struct finding_view *view,
		     const struct line_view *line)
{
	AUTO_VEC u32_vec starts = place_columns(pane, view, line);
	size_t last = view->columns.count - 1;
	bool all_fit = starts.items[last + 1] - GAP <= pane->width;
	size_t count = all_fit ? last + 1 : last;

	if (starts.items[last] - GAP > pane->width) {
		vec_each (row, &line->rows)
			put_narrow_row(pane, view, row);
		return;
	}
	put_cells(pane, view, nullptr, &starts, count);
	vec_each (row, &line->rows) {
		put_cells(pane, view, row, &starts, count);
		if (!all_fit)
			pane_paragraph(pane, INDENT_BELOW, STYLE_DIM, *vec_last(&row->cells));
		if (*row->note)
			pane_paragraph(pane, INDENT_BELOW, STYLE_DIM, row->note);
	}
}

static void put_line(struct pane *pane, const struct finding_view *view,
		     const struct line_view *line)
{
	put_items(pane, INDENT, &line->facts);
	put_byte_map(pane, line->byte_map);
	put_rows(pane, view, line);
	if (line->chains.count)
		end_row(pane);
	vec_each (frame, &line->chains) {
		pane->column = INDENT;
		put(pane, STYLE_BOLD, frame->label);
		pane_paragraph(pane, FRAME_INDENT, frame->style, frame->text);
	}
}

static struct view_options layout_of(const struct report *report)
{
	return (struct view_options){ .max_lines = 1,
				      .every_access = true,
				      .unmerged = report->shows_all,
				      .every_frame = report->shows_all,
				      .pair_counts = true };
}

static void put_source(struct pane *pane, const struct line_view *line)
{
	vec_each (excerpt, &line->line->excerpts.all) {
		AUTO_FREE char *where = location_phrase(&excerpt->where);

		put_heading(pane, where);
		vec_each (source, &excerpt->lines) {
			bool marked = source->number == excerpt->where.line;

			put(pane, marked ? STYLE_WARNING : STYLE_DIM,
			    TEXT("%c%5u  ", marked ? '>' : ' ', source->number));
			put(pane, marked ? STYLE_BOLD : STYLE_PLAIN, source->text);
			end_row(pane);
		}
	}
	if (*line->omission) {
		end_row(pane);
		pane_paragraph(pane, 0, STYLE_DIM, line->omission);
	}
}

void pane_describe(struct pane *pane, const struct report_set *set, const struct set_finding *entry,
		   size_t number)
{
	struct view_options layout = layout_of(entry->report);

	layout.first_line = number;

	CLEANUP(finding_view_free) struct finding_view view = view_finding(set, entry, &layout);
	const struct line_view *line = view.lines.items;

	put(pane, view.verdict_style, view.verdict);
	pane_paragraph(pane, 0, STYLE_BOLD, TEXT("  %s  %s", view.cost, view.extent));
	put_items(pane, 0, &view.about);
	put_heading(pane, TEXT("%s (%zu of %zu)", line->heading, number + 1,
			       entry->finding->lines.count));
	put_line(pane, &view, line);
	end_row(pane);
	put_items(pane, LABEL_WIDTH, &view.advice);
	put_source(pane, line);
}

static void put_share(struct pane *pane, double share, enum style style, const char *label)
{
	AUTO_FREE char *percent = share_phrase(share);

	put(pane, style, TEXT("%11s  %-15s", percent, label));
}

void pane_losses(struct pane *pane, const struct report *report, const trend_vec *trends)
{
	const struct scaling *scaling = &report->scaling;

	if (scaling->basis == SCALING_NONE)
		return;
	pane_paragraph(pane, 0, STYLE_BOLD,
		       TEXT("Where the time of %u CPU%s went, by estimate", scaling->cpus,
			    plural(scaling->cpus)));
	put_share(pane, scaling->useful, STYLE_GOOD, "useful work");
	end_row(pane);
	vec_each (loss, &scaling->losses) {
		if (!loss_is_shown(loss))
			continue;

		AUTO_FREE char *name = loss_trend_name(loss);
		AUTO_FREE char *strip = trend_strip(trends_find(trends, name));
		AUTO_FREE char *subject = loss_subject_phrase(loss);

		put_share(pane, loss->saving.best, STYLE_PLAIN, cause_phrase(loss->cause));
		put(pane, STYLE_PLAIN, TEXT("%s  %s", strip, subject));
		end_row(pane);
	}
	end_row(pane);
}

void pane_other_lines(struct pane *pane, const struct report_set *set)
{
	vec_each (report, &set->reports) {
		const struct view_options layout = layout_of(report);
		struct finding_view view = view_other_lines(set, report, &layout);

		put_items(pane, 0, &view.about);
		vec_each (line, &view.lines) {
			put_heading(pane, line->heading);
			put_line(pane, &view, line);
		}
		finding_view_free(&view);
	}
	if (!pane->rows)
		pane_paragraph(
			pane, 0, STYLE_PLAIN,
			"No other lines are listed. That takes --show-all, and a PMU's samples.");
}

void pane_runs(struct pane *pane, const struct report_set *set)
{
	CLEANUP(runs_view_free) struct runs_view runs = view_runs(set);

	end_row(pane);
	put_items(pane, 0, &runs.headlines);
	put_items(pane, 0, &runs.conclusions);
	put_items(pane, 0, &runs.notes);
}

static void put_key(struct pane *pane, const char *key, const char *effect)
{
	put(pane, STYLE_SERIES, TEXT("  %s", key));
	pane_paragraph(pane, 19, STYLE_PLAIN, effect);
}

void pane_help(struct pane *pane, bool is_live)
{
	static const char *const keys[][2] = {
		{ "Up Down, k j", "choose a finding, or scroll" },
		{ "PgUp PgDn, g G", "by pages; to the start, to the end" },
		{ "Enter", "open the finding: bytes, accesses, threads and source" },
		{ "Left Right", "the finding's other cache lines" },
		{ "o", "with --show-all, the lines with a HITM outside the findings" },
		{ "/", "search fields, functions and files; empty shows all" },
		{ "s", "sort by cost, name or verdict" },
		{ "q, Esc", "go back, or quit" }
	};

	pane_paragraph(pane, 0, STYLE_BOLD, "Keys");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		put_key(pane, keys[i][0], keys[i][1]);
	if (!is_live)
		return;
	put_key(pane, "p", "pause the screen, or go on; sampling continues");
	put_key(pane, "w", "write the last minute to a recording");
}

void pane_free(struct pane *pane)
{
	vec_free(&pane->pieces);
	pool_free(&pane->strings);
}
