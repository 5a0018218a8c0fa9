// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/remarks.h"

#include "output/words/phrases.h"
#include "util/clock.h"

#include <inttypes.h>

enum {
	MAX_LISTED_EVENTS = 16
};

/* A word in braces stands for that member of the remark, and {s} for the plural of its count. */
static const char *const patterns[REMARK_KINDS] = {
	[REMARK_NONE] = "",

	[DOUBT_NO_MEMORY_SAMPLES] = "the file has no memory samples. It holds {name}. "
				    "Record with `memc2c record` or `perf c2c record`.",
	[DOUBT_FILTERED_OUT] = "nothing matches the filters, which leave out {count} finding{s}.",
	[DOUBT_BLIND_SPOT] = "part of the program could not be profiled.",
	[DOUBT_CUT_SHORT] = "the recording was cut short.",
	[DOUBT_DAMAGED] = "part of the recording is damaged.",
	[DOUBT_MOSTLY_LOST] = "most samples were lost.",
	[DOUBT_FEW_SAMPLES] = "too few samples ({count}). "
			      "Record a run that keeps its threads busy for 0.3 s or more.",
	[DOUBT_IN_KERNEL] =
		"{share} of the CPU time was spent in the kernel, whose accesses were not sampled. `memc2c scale` shows the system calls that do not scale.",
	[DOUBT_ONE_THREAD] = "only one thread did any work, and contention takes two.",
	[DOUBT_NOT_PARALLEL] = "the threads hardly ran at the same time ({time} of {duration}). "
			       "They may have been waiting for each other, or for a CPU.",
	[DOUBT_UNDECIDED_LINE] =
		"several threads use the line at {address} and write to it, but were "
		"not seen to do so side by side. Record again with more idle CPUs.",
	[DOUBT_UNPROBED_LINE] =
		"the line at {address} could cost up to {share}, and no probe could check it "
		"for other users. Record a longer run, or see `memc2c doctor`.",
	[DOUBT_UNCERTAIN_COST] =
		"the line at {address} is contended, and costs anything up to {share}. "
		"Record a longer run, or see it with --show-all.",
	[DOUBT_COLD_LINES] = "many lines that could cost up to {share} together were not checked "
			     "for other users. Record a longer run.",
	[DOUBT_NO_ADDRESSES] =
		"the addresses of accesses that take {share} of the time could not be determined. "
		"Record a longer run, or see `memc2c doctor`.",
	[DOUBT_THRESHOLD_TOO_LOW] = "this run can show only lines that cost {share} or more. "
				    "Record a longer run, or raise the threshold.",

	[NOTE_CUT_SHORT] =
		"The recording is partial: it was cut short, and this covers what was written.",
	[NOTE_DAMAGED] = "{count} damaged part{s} of the recording had to be skipped.",
	[NOTE_LOST] = "{count} samples were lost because memc2c could not keep up.",
	[NOTE_FROM_RECORDER] = "{name}",
	[NOTE_SCHEDULER_RECORDING] =
		"This is a recording of the scheduler: read it with `memc2c sched report`.",
	[NOTE_MOSTLY_ASLEEP] = "The threads were mostly not running. `memc2c sched record` and "
			       "`memc2c sched report` show where they slept, and waiting for what.",
	[NOTE_THROTTLED] = "The kernel throttled sampling {count} times "
			   "(see kernel.perf_event_max_sample_rate).",
	[NOTE_NO_WATCHPOINTS] = "Watchpoints did not work, so this rests on timer samples alone: "
				"a writer that never stalls goes unseen.",
	[NOTE_BRIEF_THREADS] =
		"Many threads ended too soon to be probed, so their lines were judged by "
		"timer samples alone: a writer that never stalls goes unseen there.",
	[NOTE_NO_IO_STATE] = "This source cannot tell I/O from other uninterruptible sleep: "
			     "both count as blocked.",
	[NOTE_NO_WAKEUPS] =
		"This source shows no wake-ups, so the delays are those after a preemption "
		"only, and wakers are unknown. Blocked time, and waiting after a wake-up, "
		"are estimates from /proc. Record as root for more.",
	[NOTE_FROM_PROC] =
		"Perf events were not used, so all times are estimates from looks at /proc, "
		"and the briefest threads are missed. "
		"Delays, migrations and wakers are unknown.",

	[NOTE_NARROW_RUN_CUT_OFF] =
		"The run on one CPU crawled, as it does where threads hand over by spinning, and was cut off after {time}. So this rests on the widest run alone.",
	[NOTE_FIXED_TIME] =
		"The program took as long on one CPU, and used far less CPU time there, so it seems to run for a fixed time. This rests on the widest run alone; give --work to compare the runs.",
	[NOTE_FEW_WORKERS] =
		"Only {count} thread{s} did much work, which leaves some CPUs idle throughout.",
	[NOTE_SHORT_RUN] =
		"The run took only {time}, so the shares are rough. Give the program more work.",

	[HINT_NAME_GENERATED_CODE] =
		"to name generated code, have its runtime write /tmp/perf-PID.map "
		"(Java: -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit).",
	[HINT_DEBUG_INFORMATION] =
		"{name} has no debug information here. For names, build it with -g, "
		"install its debug package or set DEBUGINFOD_URLS, and record again.",
	[HINT_DEBUG_PACKAGE] =
		"for names, install the missing debug information and record again. On Debian or "
		"Ubuntu, with debian-goodies: `find-dbgsym-packages --install {name}`. On Fedora: "
		"`sudo dnf debuginfo-install $(rpm -qf {name})`. Or set DEBUGINFOD_URLS.",
	[HINT_RECORD_HEAP] = "`memc2c record --heap` would tell where this memory was allocated.",
};

/* False if the text starts with no placeholder. */
static bool print_placeholder(FILE *out, const char *text, const struct remark *remark)
{
	if (starts_with(text, "{count}"))
		fprintf(out, "%" PRIu64, remark->count);
	else if (starts_with(text, "{s}"))
		fputs(plural(remark->count), out);
	else if (starts_with(text, "{address}"))
		fprintf(out, "%#" PRIx64, remark->address);
	else if (starts_with(text, "{time}"))
		fprintf(out, "%.2f s", seconds(remark->time));
	else if (starts_with(text, "{duration}"))
		fprintf(out, "%.2f s", seconds(remark->duration));
	else if (starts_with(text, "{share}"))
		fprintf(out, "%.1f%%", 100 * remark->share);
	else if (starts_with(text, "{name}"))
		fputs(remark->name, out);
	else
		return false;
	return true;
}

char *remark_text(const struct remark *remark)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (const char *at = patterns[remark->kind]; *at; at++) {
		if (print_placeholder(out, at, remark))
			at = strchr(at, '}');
		else
			fputc(*at, out);
	}
	fclose(out);
	return text;
}

static char *list_events(const struct report *report)
{
	CLEANUP(pool_free) struct pool strings = {};
	AUTO_VEC string_vec events = {};

	vec_each (event, &report->events)
		vec_push(&events, pool_format(&strings, "%s (%" PRIu64 " sample%s)", event->name,
					      event->samples, plural(event->samples)));
	if (!events.count)
		return format("no events");
	return text_join(&events, ", ", " and ", MAX_LISTED_EVENTS);
}

static char *clean_text(const struct report *report)
{
	const double worth_saying = 0.05;
	const struct summary *summary = &report->summary;
	AUTO_FREE char *text =
		format("No contended cache lines. Threads ran in parallel for %.2f s, "
		       "and a line costing %.1f%% of %s or more would have shown.",
		       seconds(summary->parallel_time), 100 * summary->detection_limit,
		       report_unit(report));

	if (summary->unknown_share < fmax(worth_saying, 2 * summary->detection_limit))
		return format("%s", text);
	return format("%s Smaller ones that were not probed could add up to %.0f%%.", text,
		      100 * summary->unknown_share);
}

char *conclusion_text(const struct report *report)
{
	const struct summary *summary = &report->summary;
	struct remark doubt = summary->doubt;
	AUTO_FREE char *events = list_events(report);

	if (doubt.kind == DOUBT_NO_MEMORY_SAMPLES)
		doubt.name = events;

	AUTO_FREE char *reason = remark_text(&doubt);

	if (summary->status == STATUS_INCONCLUSIVE)
		return format("Inconclusive: %s", reason);
	if (summary->status == STATUS_CLEAN)
		return clean_text(report);
	if (doubt.kind)
		return format("Incomplete: %s There may be more findings.", reason);
	return format("%s", "");
}

char *omission_text(const struct excerpts *excerpts)
{
	static const char *const reasons[] = {
		[SOURCE_NO_CHECKSUM] =
			"the recording has no checksum to prove that it is the same file",
		[SOURCE_EDITED_AFTER_BUILD] = "it was modified after the program was built",
		[SOURCE_CHANGED] = "it has changed since the recording",
		[SOURCE_UNREADABLE] = "it cannot be read here",
	};

	if (!excerpts->omitted_file)
		return format("%s", "");
	return format("The source in %s is not shown, because %s.",
		      path_basename(excerpts->omitted_file), reasons[excerpts->omitted_state]);
}
