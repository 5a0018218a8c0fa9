// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/report.h"

#include "analyze/findings/breakdown.h"
#include "analyze/findings/findings.h"
#include "analyze/findings/summary.h"
#include "util/text.h"

#include <linux/perf_event.h>

const char *report_text(struct report *report, const char *bytes)
{
	return pool_take(&report->strings, text_printable(bytes ?: ""));
}

const char *report_thread_label(struct report *report, u32 tid)
{
	const struct report_thread *thread = hashmap_find(&report->threads, tid);

	return pool_format(&report->strings, "%s-%u",
			   thread && *thread->name ? thread->name : "thread", tid);
}

const char *report_unit(const struct report *report)
{
	return report->profile.by_latency ? "sampled latency" : "CPU time";
}

static bool has_further_events(const struct recording *recording)
{
	vec_each (event, &recording->events)
		if (event->origin == ORIGIN_EVENT &&
		    !(event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY))
			return true;
	return false;
}

void report_build(struct report *report, struct loader *loader, struct names *names,
		  const struct report_options *options)
{
	bool sums_traffic = options->wants_traffic || has_further_events(&loader->recording);

	*report = (struct report){ .names = names, .options = options };
	profile_build(&report->profile, loader, &options->selection,
		      sums_traffic ? &report->traffic : NULL);
	if (!options->skips_findings)
		judge_contention(&report->contention, &report->profile);
	loader_await_preload(loader);
	vec_each (thread, &report->profile.threads)
		*hashmap_get(&report->threads, thread->key) =
			(struct report_thread){ thread->key, thread->pid,
						report_text(report, thread->name), thread->weight };
	vec_each (event, &report->profile.event_counts)
		if (event->row)
			vec_push(&report->events,
				 { .id = event->key,
				   .name = report_text(report, event->row->name),
				   .samples = event->samples,
				   .is_memory = event->row->origin == ORIGIN_HARDWARE });
	report->summary =
		(struct summary){ .weight = report->profile.weight, .samples = loader->samples };
	if (!options->skips_findings)
		gather_findings(report, options);
	break_down_traffic(report);
	summarize(report, options);
}

void report_free(struct report *report)
{
	vec_each (event, &report->events)
		breakdown_free(&event->breakdown);
	vec_free(&report->events);
	breakdown_free(&report->memory);
	traffic_free(&report->traffic);
	vec_each (finding, &report->findings)
		finding_free(finding);
	vec_free(&report->findings);
	vec_free(&report->summary.notes);
	hashmap_free(&report->threads);
	pool_free(&report->strings);
	contention_free(&report->contention);
	profile_free(&report->profile);
}
