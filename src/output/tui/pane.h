// SPDX-License-Identifier: GPL-2.0-or-later
/* The text of the browser's panes: lines of styled pieces, wrapped to a width. */
#pragma once

#include "output/text/terminal.h"
#include "report/look.h"

struct piece {
	u32 row, column;
	enum style style;
	const char *text;
};

struct pane {
	VEC(struct piece) pieces;
	u32 width, rows, column;
	struct pool strings;
};

/* Everything about one line of a finding. */
void pane_describe(struct pane *pane, const struct report_set *set, const struct set_finding *entry,
		   size_t line);
/* The table of losses, with a line and a trend for each. Nothing if the report has none. */
void pane_losses(struct pane *pane, const struct report *report, const trend_vec *trends);
void pane_other_lines(struct pane *pane, const struct report_set *set);
/* The headline, conclusion and notes of every recording. */
void pane_runs(struct pane *pane, const struct report_set *set);
/* `is_live` adds the keys of `top`. */
void pane_help(struct pane *pane, bool is_live);
void pane_paragraph(struct pane *pane, u32 indent, enum style style, const char *text);

void pane_free(struct pane *pane);
