// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/report.h"

#include "output/text/memory.h"
#include "output/text/scaling.h"
#include "output/view/finding.h"
#include "output/view/runs.h"
#include "util/clock.h"

#include <inttypes.h>
#include <sys/wait.h>

enum {
	INDENT = 4,
	FRAME_INDENT = 7,
	MAP_WIDTH = 64,
	ADVICE_LABEL_WIDTH = 5,
	BRIEF_FINDINGS = 10,
	BRIEF_LINES = 2
};

static void print_paragraphs(const struct terminal *terminal, int indent, const item_vec *items)
{
	vec_each (item, items)
		terminal_paragraph(terminal, indent, item->style, "%s", item->text);
}

static void print_spaced(const struct terminal *terminal, const item_vec *items)
{
	vec_each (item, items) {
		fputc('\n', terminal->out);
		terminal_paragraph(terminal, 0, item->style, "%s", item->text);
	}
}

/* A label is not repeated. */
static void print_labelled(const struct terminal *terminal, const item_vec *items)
{
	vec_each (item, items) {
		bool repeated = item > items->items && equal(item->label, item[-1].label);
		AUTO_FREE char *label =
			format("%-*s", ADVICE_LABEL_WIDTH, repeated ? "" : item->label);

		terminal_labelled(terminal, INDENT, label, "%s", item->text);
	}
}

static void print_byte_map(const struct terminal *terminal, const char *map)
{
	for (u32 row = 0, size = strlen(map); row < size; row += MAP_WIDTH) {
		u32 end = MIN(row + MAP_WIDTH, size);

		fprintf(terminal->out, "%*s", INDENT, "");
		for (u32 at = row; at < end; at += 8)
			terminal_styled(terminal, STYLE_DIM, "%-*u", at + 8 < end ? 8 : 0, at);
		fprintf(terminal->out, "\n%*s", INDENT, "");
		for (u32 at = row, run; at < end; at += run) {
			run = byte_map_run(map, at, end);
			terminal_styled(terminal, label_style(map[at]), "%.*s", (int)run, map + at);
		}
		fputc('\n', terminal->out);
	}
}

static struct grid *new_access_grid(const struct terminal *terminal,
				    const struct finding_view *view)
{
	static const char *const marks[] = { [COLUMN_NUMBER] = ">", [COLUMN_WHERE] = "+" };
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec titles = {};

	vec_each (column, &view->columns)
		vec_push(&titles,
			 pool_format(&strings, "%s%s", marks[column->kind] ?: "", column->title));
	vec_push(&titles, nullptr);
	return grid_new(terminal, titles.items);
}

static void add_cell(struct grid *grid, const struct view_column *column, const char *cell)
{
	AUTO_FREE char *text = narrow_cell(column, cell);

	grid_cell(grid, "%s", text);
	if (column->kind == COLUMN_LABEL)
		grid_style_last_cell(grid, label_style(*cell));
}

static void print_chains(const struct terminal *terminal, const item_vec *frames)
{
	vec_each (frame, frames) {
		if (*frame->label)
			terminal_labelled(terminal, INDENT, frame->label, "%s", frame->text);
		else
			terminal_paragraph(terminal, FRAME_INDENT, frame->style, "%s", frame->text);
	}
}

static void print_line(const struct terminal *terminal, const struct finding_view *view,
		       const struct line_view *line)
{
	struct grid *grid = new_access_grid(terminal, view);

	fputc('\n', terminal->out);
	if (!view->entry || view->entry->finding->line_count > 1)
		terminal_paragraph(terminal, INDENT, STYLE_PLAIN, "%s", line->heading);
	print_paragraphs(terminal, INDENT, &line->facts);
	print_byte_map(terminal, line->byte_map);
	fputc('\n', terminal->out);
	vec_each (row, &line->rows) {
		for (size_t i = 0; i < row->cells.count; i++)
			add_cell(grid, &view->columns.items[i], row->cells.items[i]);
		grid_note(grid, row->note);
	}
	grid_print(grid, INDENT);
	if (line->hidden_accesses)
		terminal_paragraph(terminal, INDENT, STYLE_DIM,
				   "and %zu more access%s (--show-all)", line->hidden_accesses,
				   line->hidden_accesses == 1 ? "" : "es");
	if (line->chains.count)
		fputc('\n', terminal->out);
	print_chains(terminal, &line->chains);
}

static void print_finding(const struct terminal *terminal, const struct finding_view *view)
{
	terminal_styled(terminal, STYLE_BOLD, "\n#%-2zu ", view->number);
	terminal_styled(terminal, view->verdict_style, "%s", view->verdict);
	terminal_styled(terminal, STYLE_BOLD, "   %s", view->cost);
	fprintf(terminal->out, "   %s\n", view->extent);
	print_paragraphs(terminal, INDENT, &view->about);
	vec_each (line, &view->lines)
		print_line(terminal, view, line);
	if (view->hidden_lines)
		terminal_paragraph(terminal, INDENT, STYLE_DIM, "and %zu more line%s (--show-all)",
				   view->hidden_lines, plural(view->hidden_lines));
	fputc('\n', terminal->out);
	print_labelled(terminal, &view->advice);
}

static struct view_options layout_of(const struct text_options *options)
{
	return (struct view_options){
		.max_lines = options->everything ? SIZE_MAX : BRIEF_LINES,
		.every_access = options->everything,
		.unmerged = options->everything || options->unmerged,
		.every_frame = options->everything,
		.pair_counts = options->everything,
		.nodes = options->nodes,
	};
}

static void print_other_lines(const struct terminal *terminal, const struct report_set *set,
			      const struct text_options *options)
{
	const struct view_options layout = layout_of(options);

	vec_each (report, &set->reports) {
		struct finding_view view = view_other_lines(set, report, &layout);

		print_spaced(terminal, &view.about);
		vec_each (line, &view.lines)
			print_line(terminal, &view, line);
		finding_view_free(&view);
	}
}

static void print_findings(const struct terminal *terminal, const struct report_set *set,
			   const struct text_options *options)
{
	size_t count = set->findings.count;
	size_t shown = options->everything ? count : MIN(count, BRIEF_FINDINGS);
	const struct view_options layout = layout_of(options);

	for (size_t i = 0; i < shown; i++) {
		struct finding_view view = view_finding(set, &set->findings.items[i], &layout);

		print_finding(terminal, &view);
		finding_view_free(&view);
	}
	if (shown < count)
		fprintf(terminal->out, "\nand %zu smaller finding%s (--show-all)\n", count - shown,
			plural(count - shown));
}

#define ROW(title, ...) (grid_cell(grid, title), grid_cell(grid, __VA_ARGS__))

static void print_run_summary(const struct terminal *terminal, const struct report *report)
{
	const struct summary *summary = &report->summary;
	struct grid *grid = GRID(terminal, "", "~");
	int status = summary->exit_status;

	ROW("Command", "%s", summary->command);
	if (summary->has_exit_status && WIFSIGNALED(status))
		ROW("Ended", "by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (summary->has_exit_status)
		ROW("Ended", "with status %d", WEXITSTATUS(status));
	ROW("Machine", "%s, %s, %u CPUs, %u-byte lines", summary->host, summary->arch,
	    summary->cpus, summary->line_size);
	ROW("Time", "%.2f s elapsed, %.2f s in parallel", seconds(summary->duration),
	    seconds(summary->parallel_time));
	if (summary->has_exit_status)
		ROW("CPU time", "%.2f s user, %.2f s system", seconds(summary->user_time),
		    seconds(summary->system_time));
	ROW("Threads", "%u sampled, in %u process%s", summary->active_threads, summary->processes,
	    summary->processes == 1 ? "" : "es");
	ROW("Backend", "%s", summary->backend);
	ROW("Samples", "%" PRIu64 ": %" PRIu64 " loads, %" PRIu64 " stores; %" PRIu64 " lost",
	    summary->samples, counts_loads(&summary->counts), counts_stores(&summary->counts),
	    summary->lost);
	ROW("Probes", "%" PRIu64, summary->probes);
	grid_print(grid, 0);
	fputc('\n', terminal->out);
}

void print_reports(const struct terminal *terminal, const struct report_set *set,
		   const struct text_options *options)
{
	CLEANUP(runs_view_free) struct runs_view runs = view_runs(set);
	const struct report *first = set->reports.items;
	bool brief = !options->everything;

	if (options->run_summary)
		print_run_summary(terminal, first);
	print_paragraphs(terminal, 0, &runs.headlines);
	if (options->levels)
		print_levels(terminal, first);
	if (options->memory)
		print_memory(terminal, first, brief);
	if (options->numa)
		print_numa(terminal, first, brief);
	if (options->findings) {
		print_findings(terminal, set, options);
		print_other_lines(terminal, set, options);
		print_spaced(terminal, &runs.conclusions);
	}
	if (options->losses && first->scaling.basis != SCALING_NONE) {
		fputc('\n', terminal->out);
		print_losses(terminal, first);
		print_hottest_functions(terminal, &first->scaling, brief);
		print_notes(terminal, &first->scaling.notes);
	}
	if (options->events)
		print_events(terminal, first, brief);
	print_spaced(terminal, &runs.notes);
}

void print_notes(const struct terminal *terminal, const remark_vec *notes)
{
	CLEANUP(runs_view_free) struct runs_view view = view_notes(notes);

	print_spaced(terminal, &view.notes);
}
