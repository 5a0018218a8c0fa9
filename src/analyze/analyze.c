// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/analyze.h"

#include "analyze/findings/breakdown.h"
#include "analyze/findings/excerpts.h"
#include "analyze/findings/findings.h"
#include "analyze/findings/other_lines.h"
#include "analyze/findings/sources.h"
#include "analyze/findings/summary.h"
#include "analyze/fix/fixes.h"
#include "analyze/scale/scaling.h"

#include <linux/perf_event.h>

static bool has_further_events(const struct recording *recording)
{
	vec_each (event, &recording->events) {
		bool is_dummy =
			event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;

		if (event->origin == ORIGIN_EVENT && !is_dummy)
			return true;
	}
	return false;
}

static void list_threads(struct analysis *analysis)
{
	vec_each (thread, &analysis->profile.threads) {
		struct report_thread *listed = hashmap_get(&analysis->report->threads, thread->key);

		listed->pid = thread->pid;
		listed->name = analysis_text(analysis, thread->name);
		listed->weight = thread->weight;
	}
}

static void list_events(struct analysis *analysis)
{
	vec_each (event, &analysis->profile.event_counts)
		if (event->row)
			vec_push(&analysis->report->events,
				 { .id = event->key,
				   .name = analysis_text(analysis, event->row->name),
				   .samples = event->samples,
				   .is_memory = event->row->origin == ORIGIN_HARDWARE });
}

static void add_findings(struct analysis *analysis)
{
	gather_findings(analysis);
	if (analysis->options->shows_all)
		list_other_lines(analysis);
	vec_each (draft, &analysis->findings) {
		find_fixes(analysis, draft);
		vec_push(&analysis->report->findings, draft_finish(draft));
	}
	vec_free(&analysis->findings);
}

void analyze_rows(struct report *report, struct loader *loader, struct modules *modules,
		  const struct report_options *options)
{
	CLEANUP(names_free) struct names names;
	struct analysis analysis = { .report = report, .names = &names, .options = options };
	bool sums_traffic = options->wants_traffic || has_further_events(&loader->recording);

	*report = (struct report){ .has_traffic = options->wants_traffic,
				   .shows_all = options->shows_all,
				   .explains = options->wants_evidence };
	names_init(&names, &loader->recording, modules, nullptr);
	profile_build(&analysis.profile, loader, &options->selection,
		      sums_traffic ? &analysis.traffic : nullptr);
	loader_forget_suspects(loader);
	if (!options->skips_findings)
		judge_contention(&analysis.contention, &analysis.profile);
	loader_await_preload(loader);
	list_threads(&analysis);
	list_events(&analysis);
	report->summary.weight = analysis.profile.weight;
	report->summary.whole = analysis.profile.weight + profile_kernel_weight(&analysis.profile);
	report->summary.samples = loader->samples;
	if (!options->skips_findings)
		add_findings(&analysis);
	break_down_traffic(&analysis);
	account_for_scaling(&analysis, loader, modules);
	summarize(&analysis);
	if (options->wants_source)
		add_excerpts(&analysis);
	if (options->wants_whole_sources)
		add_sources(&analysis);
	traffic_free(&analysis.traffic);
	contention_free(&analysis.contention);
	profile_free(&analysis.profile);
}

bool analyze_file(struct report *report, const char *path, const struct report_options *options,
		  struct error *error)
{
	/* Declared first, so that it outlives the loader's thread. */
	CLEANUP(modules_free) struct modules modules = { .vmlinux = options->vmlinux };
	CLEANUP(loader_free) struct loader loader;

	loader_init(&loader);
	if (!options->skips_findings)
		loader.preload = &modules;
	if (!loader_read(&loader, path, error))
		return false;
	analyze_rows(report, &loader, &modules, options);
	return true;
}
