// SPDX-License-Identifier: GPL-2.0-or-later
/* What every form of report says about the recordings themselves, be there one or several. */
#pragma once

#include "output/view/item.h"
#include "report/report_set.h"

struct runs_view {
	item_vec headlines, conclusions, notes;
	struct pool strings;
};

struct runs_view view_runs(const struct report_set *set);
/* For a report that has only notes. */
struct runs_view view_notes(const remark_vec *notes);
void runs_view_free(struct runs_view *view);
