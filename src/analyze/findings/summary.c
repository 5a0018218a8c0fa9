// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/summary.h"

#include <inttypes.h>

enum {
	MIN_SAMPLES = 50,
	MAX_LISTED_EVENTS = 16,
	/* A line that draws this many samples on average is almost sure to draw enough to be
	 * probed. */
	SAMPLES_TO_SHOW = 8,
};

#define MIN_PARALLEL_TIME (40 * MILLISECOND)
#define MAX_BLIND_SHARE 0.5
#define UNPROBED_SHARE 0.1
#define MOSTLY_ASLEEP 0.55

#define NOTE(report, ...)                                                                          \
	vec_push(&(report)->summary.notes, pool_format(&(report)->strings, __VA_ARGS__))

static void count_rows(struct report *report)
{
	const struct recording *recording = report->profile.recording;
	struct summary *summary = &report->summary;
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) processes = { 0 };

	const char *name = NULL;

	vec_each (loss, &recording->losses) {
		if (loss->kind == LOSS_THROTTLE)
			summary->throttles += loss->count;
		else if (loss->kind != LOSS_SWITCHES)
			summary->lost += loss->count;
	}
	vec_each (thread, &report->threads) {
		if (thread->weight <= 0)
			continue;
		summary->threads_have_names |= name && name != thread->name;
		name = thread->name;
		summary->active_threads++;
		hashmap_get(&processes, thread->pid);
	}
	summary->processes = processes.count;
}

void note_damage(const struct recording *recording, u64 lost, struct pool *strings,
		 string_vec *notes)
{
	u64 damaged = recording_number(recording, "damaged_chunks");

	if (recording_number(recording, "partial"))
		vec_push(
			notes,
			"The recording is partial: it was cut short, and this covers what was written.");
	if (damaged)
		vec_push(notes, pool_format(strings,
					    "%" PRIu64
					    " damaged part%s of the recording had to be skipped.",
					    damaged, plural(damaged)));
	if (lost)
		vec_push(notes, pool_format(strings,
					    "%" PRIu64
					    " samples were lost because memc2c could not keep up.",
					    lost));
	vec_each (fact, &recording->facts)
		if (equal(fact->name, "note") || equal(fact->name, "blind_spot"))
			vec_push(notes, pool_take(strings, text_printable(fact->text)));
}

static void add_notes(struct report *report)
{
	const struct recording *recording = report->profile.recording;
	struct summary *summary = &report->summary;
	double cpu_time = seconds(summary->user_time + summary->system_time);

	note_damage(recording, summary->lost, &report->strings, &summary->notes);
	if (recording_fact(recording, "sched_source") && !recording_fact(recording, "backend"))
		NOTE(report,
		     "This is a recording of the scheduler: read it with `memc2c sched report`.");
	else if (summary->has_exit_status && summary->duration >= MIN_PARALLEL_TIME &&
		 report->threads.count > 1 &&
		 cpu_time < MOSTLY_ASLEEP * seconds(summary->duration) *
				    MIN(MAX(summary->active_threads, 2), MAX(summary->cpus, 1)) &&
		 summary->parallel_time < summary->duration / 2)
		NOTE(report,
		     "The threads were mostly not running. `memc2c sched record` and `memc2c sched report` show where they slept, and waiting for what.");
	if (summary->throttles)
		NOTE(report,
		     "The kernel throttled sampling %" PRIu64
		     " times (see kernel.perf_event_max_sample_rate).",
		     summary->throttles);
	if (recording_fact(recording, "trap_cost") && !report->profile.trap_cost &&
	    !summary->by_latency)
		NOTE(report,
		     "Watchpoints did not work, so this rests on timer samples alone: a writer that never stalls goes unseen.");
}

/* Only a probe shows a writer whose stores never stall. */
static bool hot_line_went_unprobed(const struct report *report)
{
	const struct profile *profile = &report->profile;

	vec_each (judged, &report->contention.lines) {
		double parallel_heat = 0;

		if (judged->probes || judged->line->heat < UNPROBED_SHARE * profile->weight)
			continue;
		vec_each (access, judged->line)
			parallel_heat += access->weight * parallelism_share(&profile->parallelism,
									    access->sample->time);
		if (parallel_heat >= UNPROBED_SHARE * profile->weight)
			return true;
	}
	return false;
}

static char *name_other_events(const struct report *report)
{
	CLEANUP(pool_free) struct pool strings = { 0 };
	AUTO_VEC string_vec events = { 0 };

	vec_each (event, &report->events)
		vec_push(&events, pool_format(&strings, "%s (%" PRIu64 " sample%s)", event->name,
					      event->samples, plural(event->samples)));

	AUTO_FREE char *list = text_join(&events, ", ", " and ", MAX_LISTED_EVENTS);

	return format(
		"the file has no memory samples. It holds %s. Record with `memc2c record` or `perf c2c record`.",
		*list ? list : "no events");
}

/* What the recording is missing, whatever was found in the rest of it. NULL if it is whole. */
static char *find_gap(const struct report *report)
{
	const struct profile *profile = &report->profile;

	if (recording_fact(profile->recording, "blind_spot"))
		return format("part of the program could not be profiled.");
	if (recording_number(profile->recording, "partial"))
		return format("the recording was cut short.");
	if (recording_number(profile->recording, "damaged_chunks"))
		return format("part of the recording is damaged.");
	if (report->summary.lost > profile->samples)
		return format("most samples were lost.");
	return NULL;
}

/* NULL if a run without findings supports a clean verdict. */
static char *find_doubt(const struct report *report)
{
	const struct profile *profile = &report->profile;
	const struct summary *summary = &report->summary;

	if (!profile->samples && !profile->by_latency && equal(summary->backend, "perf.data"))
		return name_other_events(report);
	if (summary->filtered_out)
		return format("nothing matches the filters, which leave out %u finding%s.",
			      summary->filtered_out, summary->filtered_out == 1 ? "" : "s");

	char *gap = find_gap(report);

	if (gap)
		return gap;
	if (profile->samples < MIN_SAMPLES)
		return format("too few samples (%" PRIu64
			      "). Record a run that keeps its threads busy for 0.3 s or more.",
			      profile->samples);
	if (summary->active_threads < 2)
		return format("only one thread did any work, and contention takes two.");
	if (summary->parallel_time < MIN_PARALLEL_TIME)
		return format(
			"the threads hardly ran at the same time (%.2f s of %.2f s). They may have been waiting for each other, or for a CPU.",
			seconds(summary->parallel_time), seconds(summary->duration));
	vec_each (judged, &report->contention.lines)
		if (judged->undecided)
			return format("several threads use the line at %#" PRIx64
				      " and write to it, but were not seen to do so side by side. "
				      "Record again with more idle CPUs.",
				      judged->line->items->address -
					      access_offset(profile, judged->line->items));
	if (profile->blind_weight > MAX_BLIND_SHARE * profile->weight)
		return format("the address of most sampled accesses could not be determined.");
	if (!profile->trap_cost && !profile->by_latency && hot_line_went_unprobed(report))
		return format(
			"a hot line could not be checked for other users without watchpoints.");
	return NULL;
}

static bool has_findings(const struct report *report)
{
	vec_each (finding, &report->findings)
		if (!finding_is_small(report, finding))
			return true;
	return false;
}

static void conclude(struct report *report)
{
	struct summary *summary = &report->summary;
	bool contended = has_findings(report);
	AUTO_FREE char *doubt = contended ? find_gap(report) : find_doubt(report);

	summary->conclusive = !doubt;
	if (contended)
		summary->status = STATUS_CONTENDED;
	else
		summary->status = doubt ? STATUS_INCONCLUSIVE : STATUS_CLEAN;
	if (summary->status == STATUS_INCONCLUSIVE)
		summary->conclusion = pool_format(&report->strings, "Inconclusive: %s", doubt);
	else if (summary->status == STATUS_CLEAN)
		summary->conclusion =
			pool_format(&report->strings,
				    "No contended cache lines. Threads ran in parallel for %.2f s, "
				    "and a line costing %.1f%% of %s or more would have shown.",
				    seconds(summary->parallel_time), 100 * summary->detection_limit,
				    report_unit(report));
	else if (doubt)
		summary->conclusion = pool_format(
			&report->strings, "Incomplete: %s There may be more findings.", doubt);
	else
		summary->conclusion = "";
}

void summarize(struct report *report, const struct report_options *options)
{
	const struct profile *profile = &report->profile;
	const struct recording *recording = profile->recording;

	report->summary = (struct summary){
		.command = report_text(report, recording_text(recording, "command")),
		.backend = report_text(report, recording_text(recording, "backend")),
		.host = report_text(report, recording_text(recording, "host")),
		.arch = report_text(report, recording_text(recording, "arch")),
		.duration = profile->end - profile->start,
		.parallel_time = parallelism_time(
			&profile->parallelism, profile->start + options->selection.from,
			options->selection.to
				? MIN(profile->start + options->selection.to, profile->end)
				: profile->end),
		.user_time = recording_number(recording, "user_time"),
		.system_time = recording_number(recording, "system_time"),
		.samples = report->summary.samples,
		.counts = profile->counts,
		.by_latency = profile->by_latency,
		.probes = profile->probes.count,
		.line_size = profile->line_size,
		.cpus = recording->cpus.count ?: recording_number(recording, "cpus"),
		.has_exit_status = recording_fact(recording, "exit_status"),
		.exit_status = (int)recording_number(recording, "exit_status"),
		.weight = profile->weight,
		.filtered_out = report->summary.filtered_out,
		.detection_limit = MIN(1, MAX(options->min_share,
					      SAMPLES_TO_SHOW / (double)MAX(profile->samples, 1))),
	};
	count_rows(report);
	add_notes(report);
	conclude(report);
}
