// SPDX-License-Identifier: GPL-2.0-or-later
/* From the rows of a recording of the scheduler to a finished sleep report. */
#pragma once

#include "analyze/findings/thread_filter.h"
#include "analyze/sleep/states.h"
#include "symbols/module.h"

struct sleep_options {
	bool timeline;	     /* for analyze_sleep_file(): keep each stay on a CPU */
	bool with_arguments; /* all that the recording holds of the command */
	struct thread_filter threads;
};

/*
 * Analyses the rows that `states->sink` has taken, after which `states` is only good for freeing.
 * The report needs none of the other arguments.
 */
void analyze_sleep_rows(struct sleep_report *report, struct states *states, struct modules *modules,
			const struct sleep_options *options);
/* Reads a recording or a perf.data file. On failure, the report is left as it was. */
bool analyze_sleep_file(struct sleep_report *report, const char *path,
			const struct sleep_options *options, struct error *error);
