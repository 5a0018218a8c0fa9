// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/watch.h"

#include "analyze/analyze.h"
#include "analyze/compare/report_set.h"
#include "format/chunk.h"
#include "format/output_file.h"
#include "format/writer.h"
#include "util/clock.h"

/*
 * Costs come from one interval's samples. But only a few probes run each second, and a verdict
 * needs several, so what was seen for this long before the interval still counts as evidence.
 */
#define SAMPLE_EVIDENCE (4 * SECOND)
#define PROBE_EVIDENCE (30 * SECOND)

#define SAVED_TIME (60 * SECOND)
#define FORGET_INTERVAL (5 * SECOND)

enum {
	MAX_HISTORY_BYTES = 6 << 20
};

static u64 before(u64 time, u64 length)
{
	return time - MIN(time, length);
}

void watch_begin(struct watch *watch)
{
	history_free(&watch->history);
	history_init(&watch->history);
	watch->looked = 0;
}

/* A PMU's samples weigh cycles of latency, so the time must then come from the clocks. */
static u64 cpu_time_of(const struct report *report)
{
	if (report->summary.by_latency)
		return report->scaling.user_time + report->scaling.system_time;
	return whole_time(report->summary.whole);
}

static void analyze_interval(struct look *look, struct watch *watch, struct modules *modules,
			     u64 time, struct report_options options)
{
	const struct horizon horizon = { before(watch->looked, SAMPLE_EVIDENCE),
					 before(watch->looked, PROBE_EVIDENCE) };
	CLEANUP(loader_free) struct loader loader;
	struct report report;

	loader_init(&loader);
	history_copy(&watch->history, horizon, &loader.sink);
	sink_fact(&loader.sink, "end_time", nullptr, time);
	sink_fact(&loader.sink, "live", nullptr, true);
	options.selection.from =
		before(watch->looked, recording_number(&loader.recording, "start_time"));
	/* Nothing is sampled meanwhile, so there is no time for a download. */
	modules->quick = true;
	analyze_rows(&report, &loader, modules, &options);
	modules->quick = false;
	report.summary.duration = look->interval;
	trends_carry_keys(&watch->trends, &report);
	look->cpu_time = cpu_time_of(&report);
	vec_push(&look->set.reports, report);
	report_set_gather(&look->set);
}

static void follow_trends(struct watch *watch, struct look *look)
{
	trends_advance(&watch->trends);
	vec_each (entry, &look->set.findings)
		trends_add(&watch->trends, entry->finding->key, entry->share);
	vec_each (loss, &look->set.reports.items->scaling.losses) {
		AUTO_FREE char *name = loss_trend_name(loss);

		trends_add(&watch->trends, name, loss->saving.best);
	}
	vec_append(&look->trends, watch->trends.items, watch->trends.count);
}

/* Where rows come fast, less than a minute is kept. */
static void forget(struct watch *watch, struct session *session, u64 time)
{
	double held = (double)before(time, history_start(&watch->history));
	double fitting = held * MAX_HISTORY_BYTES / (double)history_bytes(&watch->history);
	u64 kept = MAX(MIN(whole_time(fitting), SAVED_TIME), SAMPLE_EVIDENCE);

	history_forget(&watch->history, before(time, kept));
	session_renumber_stacks(session);
	watch->forgot = time;
}

struct look watch_look(struct watch *watch, struct session *session, u64 time, bool wants_source)
{
	const struct report_options options = { .min_share = DEFAULT_MIN_SHARE,
						.wants_source = wants_source,
						.with_arguments = session->options.with_arguments };
	struct look look = { .wall_clock = clock_read(CLOCK_REALTIME) };

	watch->looked = MAX(watch->looked, session->began);
	look.interval = before(time, watch->looked);
	analyze_interval(&look, watch, &session->live.modules, time, options);
	follow_trends(watch, &look);
	watch->looked = time;
	if (time - watch->forgot >= FORGET_INTERVAL)
		forget(watch, session, time);
	look.own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	return look;
}

bool watch_save(struct watch *watch, struct modules *modules, u64 time, const char *path,
		struct error *error)
{
	CLEANUP(output_file_close) struct output_file file = {};
	u64 start = before(time, SAVED_TIME);

	if (!output_file_create(&file, path, OUTPUT_RECORDING, error))
		return false;

	CLEANUP(writer_free) struct writer writer;
	CLEANUP(namer_free) struct namer namer;

	writer_init(&writer, file.fd, MAX_CHUNK_ROWS);
	namer_init(&namer, &writer.sink);
	history_copy(&watch->history, (struct horizon){ start, start }, &namer.sink);
	sink_fact(&namer.sink, "end_time", nullptr, time);
	namer_finish(&namer, modules);
	writer_finish(&writer);
	return writer_check(&writer, path, error) && output_file_install(&file, error);
}

void watch_free(struct watch *watch)
{
	history_free(&watch->history);
	vec_free(&watch->trends);
}
