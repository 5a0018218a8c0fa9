// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/reporting.h"

#include "analyze/compare/report_set.h"
#include "cmd/cli.h"

const char *default_input(void)
{
	if (access(DEFAULT_RECORDING, F_OK) != 0 && access("perf.data", F_OK) == 0)
		return "perf.data";
	return DEFAULT_RECORDING;
}

bool load_reports(struct report_set *set, const char *const *paths, size_t count,
		  const struct report_options *options, struct error *error)
{
	if (options->vmlinux && access(options->vmlinux, R_OK))
		return fail_errno(error, "cannot read %s", options->vmlinux);
	for (size_t i = 0; i < count; i++) {
		struct report report;

		progress("reading recording %zu of %zu", i + 1, count);
		bool read = analyze_file(&report, paths[i], options, error);

		progress_end();
		if (!read)
			return false;
		vec_push(&set->reports, report);
		if (report.summary.by_latency != set->reports.items->summary.by_latency)
			return fail(error,
				    "%s and %s cannot be merged: only one has shares of CPU time; "
				    "report them one by one",
				    paths[0], paths[i]);
	}
	report_set_gather(set);
	return true;
}
