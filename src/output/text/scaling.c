// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/text/scaling.h"

#include "output/words/phrases.h"
#include "output/words/scaling.h"
#include "util/clock.h"

enum {
	BAR_WIDTH = 25,
	DETAIL_INDENT = 6,
	BRIEF_FUNCTIONS = 5
};

static void print_bar(const struct terminal *terminal, const char *label, double share,
		      enum style style)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '#', (size_t)lround(fmin(fmax(share, 0), 1) * BAR_WIDTH));
	terminal_styled(terminal, STYLE_BOLD, "  %-15s", label);
	terminal_styled(terminal, style, "%-*s", BAR_WIDTH, bar);
	fprintf(terminal->out, " %3.0f%%", 100 * share);
}

static void print_loss(const struct terminal *terminal, const struct report *report,
		       const struct scaling_loss *loss)
{
	AUTO_FREE char *subject = loss_subject_phrase(loss);
	AUTO_FREE char *detail = loss_detail_text(report, loss);
	AUTO_FREE char *gain = gain_phrase(loss->saving);
	bool has_cure = loss->cause < CAUSE_DEARER_CODE;

	print_bar(terminal, cause_phrase(loss->cause), loss->saving.best,
		  has_cure ? STYLE_BAD : STYLE_DIM);
	fprintf(terminal->out, "   %s: %s\n", has_cure ? "fixing it" : "without it", gain);
	terminal_paragraph(terminal, DETAIL_INDENT, STYLE_PLAIN, "%s", subject);
	if (*detail)
		terminal_paragraph(terminal, DETAIL_INDENT, STYLE_DIM, "%s", detail);
}

static void print_runs(const struct terminal *terminal, const struct scaling *scaling)
{
	struct grid *grid = GRID(terminal, ">CPUs", ">wall time", ">shortest", ">longest",
				 ">CPU time", ">speed-up");

	vec_each (run, &scaling->runs) {
		grid_cell(grid, "%u", run->cpus);
		grid_cell(grid, "%s%.2f s", run->cut_off ? "over " : "", seconds(run->wall_time));
		grid_cell(grid, "%.2f s", seconds(run->shortest));
		grid_cell(grid, "%.2f s", seconds(run->longest));
		grid_cell(grid, "%.2f s", seconds(run->cpu_time));
		if (run->speed_up > 0)
			grid_cell(grid, "%.2fx", run->speed_up);
		else
			grid_cell(grid, "-");
	}
	grid_print(grid, 2);
	fputc('\n', terminal->out);
}

void print_losses(const struct terminal *terminal, const struct report *report)
{
	const struct scaling *scaling = &report->scaling;
	AUTO_FREE char *headline = scaling_headline(report);
	double rest = share_of_small_losses(scaling);

	terminal_paragraph(terminal, 0, STYLE_PLAIN, "%s", headline);
	fputc('\n', terminal->out);
	if (scaling->runs.count > 2 ||
	    (scaling->runs.count && vec_last(&scaling->runs)->repeats > 1))
		print_runs(terminal, scaling);
	print_bar(terminal, "useful work", scaling->useful, STYLE_GOOD);
	fputc('\n', terminal->out);
	vec_each (loss, &scaling->losses)
		if (loss_is_shown(loss))
			print_loss(terminal, report, loss);
	if (lround(100 * rest)) {
		print_bar(terminal, "small losses", rest, STYLE_DIM);
		fputc('\n', terminal->out);
	}
}

void print_hottest_functions(const struct terminal *terminal, const struct scaling *scaling,
			     bool brief)
{
	size_t shown =
		brief ? MIN(scaling->functions.count, BRIEF_FUNCTIONS) : scaling->functions.count;

	if (!shown)
		return;

	struct grid *grid = GRID(terminal, ">CPU time", "~hottest functions");

	for (size_t i = 0; i < shown; i++) {
		AUTO_FREE char *share = share_phrase(scaling->functions.items[i].share);
		AUTO_FREE char *code = code_phrase(&scaling->functions.items[i]);

		grid_cell(grid, "%s", share);
		grid_cell(grid, "%s", code);
	}
	fputc('\n', terminal->out);
	grid_print(grid, 2);
}
