// SPDX-License-Identifier: GPL-2.0-or-later
/* From rows to a finished report. The stages are the folders: profile, verdict, findings, fix. */
#pragma once

#include "analyze/findings/options.h"
#include "report/report.h"

/*
 * Analyses the rows that `loader->sink` has taken so far. The report needs none of the other
 * arguments afterwards. `modules` starts zeroed, and may be kept to spare later calls the loading.
 */
void analyze_rows(struct report *report, struct loader *loader, struct modules *modules,
		  const struct report_options *options);
/* Reads a recording or a perf.data file. On failure, the report is left as it was. */
bool analyze_file(struct report *report, const char *path, const struct report_options *options,
		  struct error *error);
