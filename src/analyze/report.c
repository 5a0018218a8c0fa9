// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/report.h"

#include "analyze/describe.h"
#include "analyze/findings.h"
#include "analyze/summary.h"
#include "core/text.h"
#include "core/topology.h"

const char *report_text(struct report *report, const char *bytes)
{
	return pool_take(&report->strings, text_printable(bytes ?: ""));
}

void report_build(struct report *report, struct recording *recording, struct names *names,
		  const struct report_options *options)
{
	*report = (struct report){ .names = names };
	profile_build(&report->profile, recording, &options->selection);
	vec_each (thread, &report->profile.threads)
		*table_get(&report->threads, thread->key) =
			(struct report_thread){ thread->key, thread->pid,
						report_text(report, thread->name), thread->weight };
	report->summary.weight = report->profile.weight;
	judge_contention(&report->contention, &report->profile);
	find_findings(report, options);
	summarize(report, options);
}

void report_free(struct report *report)
{
	vec_each (finding, &report->findings)
		finding_free(finding);
	vec_free(&report->findings);
	vec_free(&report->summary.notes);
	table_free(&report->threads);
	pool_free(&report->strings);
	contention_free(&report->contention);
	profile_free(&report->profile);
}

static bool could_be_contended(const struct line *line)
{
	bool shared = false, written = false;

	vec_each (access, line) {
		shared |= access->sample->tid != line->items->sample->tid;
		written |= access->sample->kind & ACCESS_WRITE;
	}
	return shared && written;
}

void report_fetch_names(struct recording *recording, struct names *names)
{
	struct report report;

	for (u32 size = DEFAULT_LINE_SIZE; size <= MAX_LINE_SIZE; size *= 2) {
		const struct report_options options = { .selection.line_size = size };

		report_build(&report, recording, names, &options);
		vec_each (line, &report.profile.lines)
			if (size == MAX_LINE_SIZE && could_be_contended(line))
				fetch_line_names(&report, line);
		report_free(&report);
	}
}
