// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a view that shows one cache line. */
#pragma once

#include "output/view/finding.h"

void add_columns(struct finding_view *view);
/* "line 0x7040, node 0". The view owns it. */
const char *line_name(struct finding_view *view, const struct report_line *line);
struct line_view view_line(struct finding_view *view, const struct report_line *line,
			   const struct view_options *options);
void line_view_free(struct line_view *line);

/* Both give a text that the view owns. */
#define TEXT(...) pool_format(&view->strings, __VA_ARGS__)
#define KEEP(made) pool_take(&view->strings, made)
