// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/summary.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/notes.h"
#include "analyze/findings/parallel_threads.h"

enum {
	MIN_SAMPLES = 25,
	MAX_LISTED_UNKNOWNS = 20,
	/* A line that draws this many samples on average is almost sure to draw enough to be
	 * probed. */
	SAMPLES_TO_SHOW = 5,
};

#define MIN_PARALLEL_TIME (40 * MILLISECOND)
/* The recorder probes no line that is colder. */
#define LEAST_PROBED_SHARE 0.005
#define MOSTLY_ASLEEP 0.55

/* 0 for a run too short to tell. */
static double kernel_share(const struct scaling *scaling)
{
	u64 cpu_time = scaling->user_time + scaling->system_time;

	return cpu_time < MIN_PARALLEL_TIME ? 0 : (double)scaling->system_time / (double)cpu_time;
}

static void count_rows(struct analysis *analysis)
{
	const struct recording *recording = analysis->profile.recording;
	struct summary *summary = &analysis->report->summary;
	AUTO_HASHMAP HASHMAP(struct { u32 key; }) processes = {};
	const char *name = nullptr;

	vec_each (loss, &recording->losses) {
		if (loss->kind == LOSS_THROTTLE)
			summary->throttles += loss->count;
		else if (loss->kind != LOSS_SWITCHES)
			summary->lost += loss->count;
	}
	vec_each (sampled, &analysis->profile.threads) {
		if (!sampled->was_sampled)
			continue;

		const struct report_thread *thread =
			hashmap_find(&analysis->report->threads, sampled->key);

		summary->threads_have_names |= name && name != thread->name;
		name = thread->name;
		summary->active_threads++;
		hashmap_get(&processes, thread->pid);
	}
	summary->processes = processes.count;
	/* The clocks can prove parallel time that too few samples show. */
	if (summary->parallel_time)
		summary->parallel_threads = MAX(count_parallel_threads(&analysis->profile), 2U);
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
	else if (!recording->switches.count && mostly_slept(analysis->report))
		vec_push(notes, { .kind = NOTE_MOSTLY_ASLEEP });
	if (report_share(analysis->report, analysis->contention.brief_heat) >
	    LIMIT_TOLERANCE * DEFAULT_MIN_SHARE)
		vec_push(notes, { .kind = NOTE_BRIEF_THREADS });
	if (summary->throttles)
		vec_push(notes, { .kind = NOTE_THROTTLED, .count = summary->throttles });
	if (recording_fact(recording, "trap_cost") && analysis->profile.machine.trap_time <= 0 &&
	    !summary->by_latency)
		vec_push(notes, { .kind = NOTE_NO_WATCHPOINTS });
}

static int by_size(const void *a, const void *b)
{
	const struct unknown_cost *x = a, *y = b;

	return COMPARE(y->high, x->high);
}

static u64 address_of(const struct profile *profile, const struct unknown_cost *unknown)
{
	const struct access *example = unknown->example;

	return example->address ? example->address - access_offset(profile, example) : 0;
}

/* What the report could have missed. */
static void sum_unknowns(struct analysis *analysis)
{
	struct report *report = analysis->report;
	struct summary *summary = &report->summary;
	double limit = SAMPLES_TO_SHOW / (double)MAX(analysis->profile.samples, 1);

	if (!summary->by_latency)
		limit = fmax(limit, LEAST_PROBED_SHARE);
	if (summary->weight > 0)
		limit *= report_share(report, summary->weight);
	vec_sort(&analysis->contention.unknowns, by_size);
	vec_each (unknown, &analysis->contention.unknowns) {
		summary->unknown_share += report_share(report, unknown->high);
		limit = fmax(limit, report_share(report, unknown->largest));
		if (!report->explains || report->unknowns.count == MAX_LISTED_UNKNOWNS ||
		    report_share(report, unknown->high) < LEAST_PROBED_SHARE)
			continue;
		vec_push(&report->unknowns,
			 { unknown->kind, unknown->high, address_of(&analysis->profile, unknown),
			   locate_access(analysis, unknown->example) });
	}
	summary->unknown_share = fmin(summary->unknown_share, 1);
	summary->detection_limit = fmin(fmax(limit, analysis->options->min_share), 1);
}

static struct remark find_unknown(const struct analysis *analysis)
{
	static const enum remark_kind doubts[] = {
		[UNKNOWN_UNPROBED_LINE] = DOUBT_UNPROBED_LINE,
		[UNKNOWN_SHARED_LINE] = DOUBT_UNDECIDED_LINE,
		[UNKNOWN_LINES] = DOUBT_COLD_LINES,
		[UNKNOWN_MANY_LINES] = DOUBT_COLD_LINES,
		[UNKNOWN_ADDRESS] = DOUBT_NO_ADDRESSES,
		[UNKNOWN_COST] = DOUBT_UNCERTAIN_COST,
	};
	const struct report *report = analysis->report;
	double tolerated = tolerated_share(analysis->options);

	vec_each (unknown, &analysis->contention.unknowns)
		if (report_share(report, unknown->largest) > tolerated ||
		    report_share(report, unknown->high) > LIMIT_TOLERANCE * tolerated)
			return (struct remark){ .kind = doubts[unknown->kind],
						.address = address_of(&analysis->profile, unknown),
						.share = fmin(report_share(report, unknown->high),
							      1) };
	if (report->summary.detection_limit > fmax(tolerated, analysis->options->min_share) &&
	    (tolerated < LIMIT_TOLERANCE * DEFAULT_MIN_SHARE))
		return (struct remark){ .kind = DOUBT_THRESHOLD_TOO_LOW,
					.share = report->summary.detection_limit };
	return (struct remark){ .kind = REMARK_NONE };
}

/* A PMU shares the timer's rings, so its samples count among the lost ones too. */
static u64 count_kept_samples(const struct profile *profile)
{
	if (!profile->has_hardware || profile->by_latency)
		return profile->samples;
	return profile->samples + counts_loads(&profile->counts) + counts_stores(&profile->counts);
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
	if (analysis->report->summary.lost > count_kept_samples(profile))
		return (struct remark){ .kind = DOUBT_MOSTLY_LOST };
	return (struct remark){ .kind = REMARK_NONE };
}

/* Why there may be contention that the report does not show. */
static struct remark find_doubt(const struct analysis *analysis, bool contended)
{
	const struct profile *profile = &analysis->profile;
	const struct summary *summary = &analysis->report->summary;
	struct remark gap = find_gap(analysis);

	if (!profile->samples && !profile->by_latency && equal(summary->backend, "perf.data"))
		return (struct remark){ .kind = DOUBT_NO_MEMORY_SAMPLES };
	if (summary->filtered_out && !contended)
		return (struct remark){ .kind = DOUBT_FILTERED_OUT,
					.count = summary->filtered_out };
	if (gap.kind)
		return gap;
	if (profile->samples < MIN_SAMPLES && kernel_share(&analysis->report->scaling) > 0.5)
		return (struct remark){ .kind = DOUBT_IN_KERNEL,
					.share = kernel_share(&analysis->report->scaling) };
	if (profile->samples < MIN_SAMPLES)
		return (struct remark){ .kind = DOUBT_FEW_SAMPLES, .count = profile->samples };
	if (summary->active_threads < 2 && !contended)
		return (struct remark){ .kind = DOUBT_ONE_THREAD };
	if (summary->parallel_time < MIN_PARALLEL_TIME && !contended)
		return (struct remark){ .kind = DOUBT_NOT_PARALLEL,
					.time = summary->parallel_time,
					.duration = summary->duration };
	return find_unknown(analysis);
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

	summary->doubt = find_doubt(analysis, contended);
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
		.has_hardware = profile->has_hardware,
		.by_latency = profile->by_latency,
		.probes = profile->probes,
		.line_size = profile->line_size,
		.cpus = recording->cpus.count ?: recording_number(recording, "cpus"),
		.has_exit_status = recording_fact(recording, "exit_status"),
		.exit_status = (int)recording_number(recording, "exit_status"),
		.weight = profile->weight,
		.whole = analysis->report->summary.whole,
		.filtered_out = analysis->report->summary.filtered_out,
		.transfer_time = profile->machine.transfer_time,
	};
	count_rows(analysis);
	sum_unknowns(analysis);
	add_notes(analysis);
	conclude(analysis);
}
