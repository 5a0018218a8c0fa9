// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

void report_free(struct report *report)
{
	vec_each (event, &report->events)
		breakdown_free(&event->breakdown);
	vec_each (finding, &report->findings)
		finding_free(finding);
	vec_each (file, &report->sources.files)
		free(file->text);
	vec_free(&report->sources.files);
	vec_free(&report->sources.programs);
	vec_each (line, &report->other_lines)
		report_line_free(line);
	vec_free(&report->other_lines);
	vec_free(&report->events);
	vec_free(&report->findings);
	vec_free(&report->unknowns);
	vec_free(&report->summary.notes);
	breakdown_free(&report->memory);
	scaling_free(&report->scaling);
	numa_free(&report->numa);
	hashmap_free(&report->threads);
	pool_free(&report->strings);
}
