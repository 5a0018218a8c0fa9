// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/words/phrases.h"

#include "util/clock.h"

#include <inttypes.h>

enum {
	LISTED_PAIRS = 3
};

static const struct {
	const char *phrase, *keyword;
} verdicts[] = {
	[VERDICT_FALSE_SHARING] = { "false sharing", "false-sharing" },
	[VERDICT_TRUE_SHARING] = { "true sharing", "true-sharing" },
	[VERDICT_MIXED] = { "mixed", "mixed" },
};

const char *verdict_phrase(enum verdict verdict)
{
	return verdicts[verdict].phrase;
}

const char *verdict_keyword(enum verdict verdict)
{
	return verdicts[verdict].keyword;
}

const char *status_keyword(enum status status)
{
	static const char *const keywords[] = { "contended", "clean", "inconclusive" };

	return keywords[status];
}

const char *kind_keyword(u8 kind)
{
	if (kind & ACCESS_ATOMIC)
		return "atomic";
	return kind & ACCESS_WRITE ? "write" : "read";
}

const char *evidence_keyword(enum evidence evidence)
{
	static const char *const keywords[] = { "none", "watchpoints", "samples", "stride",
						"hardware" };

	return keywords[evidence];
}

const char *outcome_keyword(enum outcome outcome)
{
	static const char *const keywords[OUTCOME_COUNT] = {
		[OUTCOME_NEW] = "new",
		[OUTCOME_CHANGED] = "changed",
		[OUTCOME_UNCHANGED] = "unchanged",
		[OUTCOME_REMAINS] = "remains",
		[OUTCOME_UNKNOWN] = "unknown",
		[OUTCOME_FIXED] = "fixed",
	};

	return keywords[outcome];
}

const char *report_unit(const struct report *report)
{
	return report->summary.by_latency ? "sampled latency" : "CPU time";
}

static const char *const class_words[MEMORY_CLASSES][2] = {
	[NOT_MEMORY] = { "other", "other" },
	[LOAD_L1] = { "L1", "l1" },
	[LOAD_FILL_BUFFER] = { "fill buffer", "fill_buffer" },
	[LOAD_L2] = { "L2", "l2" },
	[LOAD_LLC] = { "last-level cache", "llc" },
	[LOAD_LOCAL_HITM] = { "local HITM", "local_hitm" },
	[LOAD_LOCAL_PEER] = { "local peer", "local_peer" },
	[LOAD_REMOTE_CACHE] = { "remote cache", "remote_cache" },
	[LOAD_REMOTE_HITM] = { "remote HITM", "remote_hitm" },
	[LOAD_REMOTE_PEER] = { "remote peer", "remote_peer" },
	[LOAD_LOCAL_DRAM] = { "local DRAM", "local_dram" },
	[LOAD_REMOTE_DRAM] = { "remote DRAM", "remote_dram" },
	[LOAD_IO] = { "I/O", "io" },
	[LOAD_UNKNOWN] = { "load, unknown", "load_unknown" },
	[STORE_HIT] = { "store, L1 hit", "store_hit" },
	[STORE_MISS] = { "store, L1 miss", "store_miss" },
	[STORE_UNKNOWN] = { "store, unknown", "store_unknown" },
};

const char *class_phrase(enum memory_class class)
{
	return class_words[class][0];
}

const char *class_keyword(enum memory_class class)
{
	return class_words[class][1];
}

char *first_touch_phrase(const struct report *report, const struct first_touch *touch)
{
	if (!touch->tid)
		return format("%s", "");

	AUTO_FREE char *thread = thread_label(&report->threads, touch->tid),
		       *where = location_phrase(&touch->where);

	return format("%s in %s", thread, where);
}

char *list_phrase(const u32_vec *sorted)
{
	char *text;
	size_t size;
	FILE *out = checked(open_memstream(&text, &size));

	for (size_t first = 0, last = 0; first < sorted->count; first = ++last) {
		while (last + 1 < sorted->count &&
		       sorted->items[last + 1] == sorted->items[last] + 1)
			last++;
		fprintf(out, "%s%u", first ? "," : "", sorted->items[first]);
		if (last > first)
			fprintf(out, "-%u", sorted->items[last]);
	}
	fclose(out);
	return text;
}

char *cost_phrase(struct range share)
{
	int decimals = share.best < 0.0995;

	return format("about %.*f%% (%.*f to %.*f)", decimals, 100 * share.best, decimals,
		      100 * share.low, decimals, 100 * share.high);
}

char *share_phrase(double share)
{
	return format(share >= 0.0995 || share == 0 ? "%.0f%%" : "%.1f%%", 100 * share);
}

char *duration_phrase(u64 nanoseconds)
{
	if (nanoseconds >= 100 * MILLISECOND || !nanoseconds)
		return format("%.2f s", seconds(nanoseconds));
	if (nanoseconds >= 100 * MICROSECOND)
		return format("%.*f ms", nanoseconds < 10 * MILLISECOND ? 2 : 1,
			      1e3 * seconds(nanoseconds));
	return format("%.1f us", 1e6 * seconds(nanoseconds));
}

char *threads_phrase(const struct report *report, const u32_vec *tids)
{
	const u32 *tid = tids->items;

	if (tids->count == 1)
		return report->summary.threads_have_names ? thread_label(&report->threads, tid[0])
							  : format("%u", tid[0]);
	if (tids->count == 2)
		return format("%u,%u", tid[0], tid[1]);
	return tids->count ? format("%zu threads", tids->count) : format("unknown");
}

static char *place_phrase(const struct location *where)
{
	const char *module =
		is_generated_code(where) ? "generated code" : path_basename(where->module);

	if (*where->file)
		return format("%s:%u", path_basename(where->file), where->line);
	if (*where->function)
		return format("(%s)", module);
	return format("%s+%#" PRIx64, module, where->offset);
}

char *location_phrase(const struct location *where)
{
	AUTO_FREE char *function = short_name(where->function), *via = short_name(where->via);
	AUTO_FREE char *place = place_phrase(where);

	return format("%s%s%s%s%s", function, *function ? " " : "", place, *via ? " via " : "",
		      via);
}

static char *activity_phrase(const struct summary *summary)
{
	if (summary->parallel_time)
		return format("%u threads ran in parallel for %.2f s", summary->parallel_threads,
			      seconds(summary->parallel_time));
	return format("%u busy thread%s in %.2f s", summary->active_threads,
		      plural(summary->active_threads), seconds(summary->duration));
}

static const char *sampler_phrase(const struct summary *summary)
{
	if (summary->by_latency)
		return "hardware";
	if (summary->has_hardware)
		return "timer + hardware";
	return equal(summary->backend, "perf.data") ? "other events" : "timer";
}

char *headline_phrase(const struct report *report)
{
	const struct summary *summary = &report->summary;
	AUTO_FREE char *activity = activity_phrase(summary);

	return format("%s%s%s; %" PRIu64 " sample%s (%s%s)", summary->command,
		      *summary->command ? ": " : "", activity, summary->samples,
		      plural(summary->samples), sampler_phrase(summary),
		      summary->probes ? " + watchpoints" : "");
}

char *finding_title(const struct finding *finding)
{
	if (strstr(finding->key, finding->name))
		return format("%s", finding->key);
	return format("%s  # %s", finding->key, finding->name);
}

char *thread_pair_phrase(const struct report *report, const struct thread_pair *pair)
{
	AUTO_FREE char *first = thread_label(&report->threads, pair->key.first);
	AUTO_FREE char *second = thread_label(&report->threads, pair->key.second);

	return format("%s against %s", first, second);
}

char *thread_pairs_phrase(const struct report *report, const struct finding *finding)
{
	AUTO_VEC string_vec pairs = {};
	CLEANUP(pool_free) struct pool strings = {};

	vec_each (pair, &finding->pairs)
		vec_push(&pairs, pool_take(&strings, thread_pair_phrase(report, pair)));
	return text_join(&pairs, ", ", ", ", LISTED_PAIRS);
}

static double highest(const double *levels, size_t count)
{
	double peak = 0;

	for (size_t i = 0; i < count; i++)
		peak = MAX(peak, levels[i]);
	return peak;
}

/* Denser where the level is nearer to the highest. */
static char *shade_levels(const double *levels, size_t count)
{
	static const char shades[] = ".:=#";
	char *strip = memset(allocate(count + 1, 1), ' ', count);
	double peak = highest(levels, count);

	for (size_t i = 0; i < count; i++)
		if (levels[i] > 0)
			strip[i] = shades[(int)(levels[i] / peak * 3.49)];
	return strip;
}

char *timeline_strip(const struct finding *finding)
{
	return shade_levels(finding->trend, TIME_SLOTS);
}

char *trend_strip(struct trend trend)
{
	return shade_levels(trend.shares, TREND_LENGTH);
}

char *timeline_legend(const struct report *report, const struct finding *finding)
{
	AUTO_FREE char *peak = share_phrase(highest(finding->trend, TIME_SLOTS));

	return format("the whole run of %.2f s; . : = # rise to %s of %s",
		      seconds(report->summary.duration), peak, report_unit(report));
}

char *byte_map(const struct report *report, const struct report_line *line)
{
	u32 size = report->summary.line_size;
	char *map = memset(allocate(size + 1, 1), '.', size);
	AUTO_FREE u32 *claimed_by = allocate(size, sizeof(u32));

	/* Where accesses overlap, the narrowest shows. */
	vec_each (access, &line->accesses) {
		for (u32 at = access->offset; at < MIN(access->offset + access->size, size); at++) {
			if (claimed_by[at] && claimed_by[at] <= access->size)
				continue;
			claimed_by[at] = access->size;
			map[at] = access->label;
		}
	}
	return map;
}

char *sleeper_label(const struct sleep_report *report, u32 tid)
{
	if (tid == EXITING_WAKER)
		return format("a thread as it exited");
	return tid ? thread_label(&report->all_threads, tid) : format("an interrupt");
}
