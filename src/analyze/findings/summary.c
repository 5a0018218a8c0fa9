// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/summary.h"

#include "analyze/findings/notes.h"

enum {
	MIN_SAMPLES = 50,
	/* A line that draws this many samples on average is almost sure to draw enough to be
	 * probed. */
	SAMPLES_TO_SHOW = 8,
};

#define MIN_PARALLEL_TIME (40 * MILLISECOND)
#define MAX_BLIND_SHARE 0.5
#define UNPROBED_SHARE 0.1
#define MOSTLY_ASLEEP 0.55

static void count_rows(struct analysis *analysis)
{
	const struct recording *recording = analysis->profile.recording;
	struct summary *summary = &analysis->report->summary;
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) processes = { 0 };
	const char *name = NULL;

	vec_each (loss, &recording->losses) {
		if (loss->kind == LOSS_THROTTLE)
			summary->throttles += loss->count;
		else if (loss->kind != LOSS_SWITCHES)
			summary->lost += loss->count;
	}
	vec_each (thread, &analysis->report->threads) {
		if (thread->weight <= 0)
			continue;
		summary->threads_have_names |= name && name != thread->name;
		name = thread->name;
		summary->active_threads++;
		hashmap_get(&processes, thread->pid);
	}
	summary->processes = processes.count;
}

static bool mostly_slept(const struct report *report)
{
	const struct summary *summary = &report->summary;
	double cpu_time = seconds(summary->user_time + summary->system_time);
	u32 usable_cpus = MIN(MAX(summary->active_threads, 2), MAX(summary->cpus, 1));

	if (!summary->has_exit_status || summary->duration < MIN_PARALLEL_TIME ||
	    report->threads.count < 2)
		return false;
	return cpu_time < MOSTLY_ASLEEP * seconds(summary->duration) * usable_cpus &&
	       summary->parallel_time < summary->duration / 2;
}

static void add_notes(struct analysis *analysis)
{
	const struct recording *recording = analysis->profile.recording;
	struct summary *summary = &analysis->report->summary;
	remark_vec *notes = &summary->notes;

	note_damage(recording, summary->lost, &analysis->report->strings, notes);
	if (recording_fact(recording, "sched_source") && !recording_fact(recording, "backend"))
		vec_push(notes, { .kind = NOTE_SCHEDULER_RECORDING });
	else if (mostly_slept(analysis->report))
		vec_push(notes, { .kind = NOTE_MOSTLY_ASLEEP });
	if (summary->throttles)
		vec_push(notes, { .kind = NOTE_THROTTLED, .count = summary->throttles });
	if (recording_fact(recording, "trap_cost") && !analysis->profile.trap_cost &&
	    !summary->by_latency)
		vec_push(notes, { .kind = NOTE_NO_WATCHPOINTS });
}

/* Only a probe shows a writer whose stores never stall. */
static bool hot_line_went_unprobed(const struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;

	vec_each (judged, &analysis->contention.lines) {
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

/* What the recording is missing, whatever was found in the rest of it. */
static struct remark find_gap(const struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;

	if (recording_fact(profile->recording, "blind_spot"))
		return (struct remark){ .kind = DOUBT_BLIND_SPOT };
	if (recording_number(profile->recording, "partial"))
		return (struct remark){ .kind = DOUBT_CUT_SHORT };
	if (recording_number(profile->recording, "damaged_chunks"))
		return (struct remark){ .kind = DOUBT_DAMAGED };
	if (analysis->report->summary.lost > profile->samples)
		return (struct remark){ .kind = DOUBT_MOSTLY_LOST };
	return (struct remark){ .kind = REMARK_NONE };
}

/* Why a run without findings does not support a clean verdict. */
static struct remark find_doubt(const struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	const struct summary *summary = &analysis->report->summary;
	struct remark gap = find_gap(analysis);

	if (!profile->samples && !profile->by_latency && equal(summary->backend, "perf.data"))
		return (struct remark){ .kind = DOUBT_NO_MEMORY_SAMPLES };
	if (summary->filtered_out)
		return (struct remark){ .kind = DOUBT_FILTERED_OUT,
					.count = summary->filtered_out };
	if (gap.kind)
		return gap;
	if (profile->samples < MIN_SAMPLES)
		return (struct remark){ .kind = DOUBT_FEW_SAMPLES, .count = profile->samples };
	if (summary->active_threads < 2)
		return (struct remark){ .kind = DOUBT_ONE_THREAD };
	if (summary->parallel_time < MIN_PARALLEL_TIME)
		return (struct remark){ .kind = DOUBT_NOT_PARALLEL,
					.time = summary->parallel_time,
					.duration = summary->duration };
	vec_each (judged, &analysis->contention.lines) {
		if (!judged->undecided)
			continue;

		const struct access *first = judged->line->items;
		u64 address = first->address - access_offset(profile, first);

		return (struct remark){ .kind = DOUBT_UNDECIDED_LINE, .address = address };
	}
	if (profile->blind_weight > MAX_BLIND_SHARE * profile->weight)
		return (struct remark){ .kind = DOUBT_NO_ADDRESSES };
	if (!profile->trap_cost && !profile->by_latency && hot_line_went_unprobed(analysis))
		return (struct remark){ .kind = DOUBT_UNPROBED_LINE };
	return (struct remark){ .kind = REMARK_NONE };
}

static bool has_findings(const struct report *report)
{
	vec_each (finding, &report->findings)
		if (!finding->is_small)
			return true;
	return false;
}

static void conclude(struct analysis *analysis)
{
	struct summary *summary = &analysis->report->summary;
	bool contended = has_findings(analysis->report);

	summary->doubt = contended ? find_gap(analysis) : find_doubt(analysis);
	summary->conclusive = summary->doubt.kind == REMARK_NONE;
	if (contended)
		summary->status = STATUS_CONTENDED;
	else
		summary->status = summary->conclusive ? STATUS_CLEAN : STATUS_INCONCLUSIVE;
}

static u64 selected_parallel_time(const struct profile *profile, const struct selection *selection)
{
	u64 end = profile->end;

	if (selection->to)
		end = MIN(profile->start + selection->to, end);
	return parallelism_time(&profile->parallelism, profile->start + selection->from, end);
}

void summarize(struct analysis *analysis)
{
	const struct report_options *options = analysis->options;
	const struct profile *profile = &analysis->profile;
	const struct recording *recording = profile->recording;

	analysis->report->summary = (struct summary){
		.command = shown_command(recording, options->with_arguments,
					 &analysis->report->strings),
		.backend = analysis_text(analysis, recording_text(recording, "backend")),
		.host = analysis_text(analysis, recording_text(recording, "host")),
		.arch = analysis_text(analysis, recording_text(recording, "arch")),
		.duration = profile->end - profile->start,
		.parallel_time = selected_parallel_time(profile, &options->selection),
		.user_time = recording_number(recording, "user_time"),
		.system_time = recording_number(recording, "system_time"),
		.samples = analysis->report->summary.samples,
		.counts = profile->counts,
		.by_latency = profile->by_latency,
		.probes = profile->probes.count,
		.line_size = profile->line_size,
		.cpus = recording->cpus.count ?: recording_number(recording, "cpus"),
		.has_exit_status = recording_fact(recording, "exit_status"),
		.exit_status = (int)recording_number(recording, "exit_status"),
		.weight = profile->weight,
		.filtered_out = analysis->report->summary.filtered_out,
		.detection_limit = MIN(1, MAX(options->min_share,
					      SAMPLES_TO_SHOW / (double)MAX(profile->samples, 1))),
	};
	count_rows(analysis);
	add_notes(analysis);
	conclude(analysis);
}
