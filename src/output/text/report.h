// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as text. */
#pragma once

#include "output/text/terminal.h"
#include "report/report_set.h"

struct text_options {
	bool everything; /* every finding, line and access, not just the first few */
	bool unmerged;	 /* the user chose how rows are split, so runs of elements stay apart */
	bool nodes;	 /* the nodes and CPUs that use each line */

	/* The parts to print. Those of the second row are for a set of one report only. */
	bool findings;
	bool run_summary, levels, memory, numa, events, losses;
};

void print_reports(const struct terminal *terminal, const struct report_set *set,
		   const struct text_options *options);
void print_notes(const struct terminal *terminal, const remark_vec *notes);
