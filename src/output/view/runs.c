// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/view/runs.h"

#include "output/view/evidence.h"
#include "output/words/phrases.h"
#include "output/words/remarks.h"

static void add_notes(struct runs_view *view, const char *which, const remark_vec *notes)
{
	vec_each (note, notes) {
		AUTO_FREE char *text = remark_text(note);

		vec_push(&view->notes,
			 { .label = "",
			   .text = pool_format(&view->strings, "%sNote: %s", which, text) });
	}
}

static void add_run(struct runs_view *view, const char *which, const struct report *report)
{
	AUTO_FREE char *headline = headline_phrase(report);
	AUTO_FREE char *conclusion = conclusion_text(report);
	bool clean = report->summary.status == STATUS_CLEAN;

	vec_push(&view->headlines,
		 { .label = "", .text = pool_format(&view->strings, "%s%s", which, headline) });
	if (*conclusion)
		vec_push(&view->conclusions,
			 { .label = "",
			   .text = pool_format(&view->strings, "%s%s", which, conclusion),
			   .style = clean ? STYLE_GOOD : STYLE_WARNING });
	if (report->explains)
		add_unknowns(&view->conclusions, &view->strings, report);
	add_notes(view, which, &report->summary.notes);
}

struct runs_view view_runs(const struct report_set *set)
{
	struct runs_view view = {};

	vec_each (report, &set->reports) {
		AUTO_FREE char *which =
			format("[%td, %s] ", report - set->reports.items + 1, report->summary.host);

		add_run(&view, set->reports.count > 1 ? which : "", report);
	}
	return view;
}

struct runs_view view_notes(const remark_vec *notes)
{
	struct runs_view view = {};

	add_notes(&view, "", notes);
	return view;
}

void runs_view_free(struct runs_view *view)
{
	vec_free(&view->headlines);
	vec_free(&view->conclusions);
	vec_free(&view->notes);
	pool_free(&view->strings);
}
