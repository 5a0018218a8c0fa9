// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/results.h"
#include "util/clock.h"
#include <math.h>

void results_add(struct results *results, struct counters *counters, const tally *counts,
		 u64 elapsed)
{
	struct pool *strings = &results->strings;

	results->by = counters->by;
	results->lost |= counters->lost;
	moments_add(&results->elapsed, seconds(elapsed));
	vec_each (cell, counts) {
		const struct counted_event *event = &counters->events.items[cell->key.event];
		struct result *result =
			hashmap_get(&results->rows,
				    { pool_add(strings, counters_label(counters, cell->key.row)),
				      cell->key.event });
		double value = count_estimate(cell->count, &event->spec);
		bool timed = event->source == COUNT_BY_PERF || event->source == COUNT_UNSUPPORTED;

		result->spec = event->spec;
		result->spec.name = pool_add(strings, event->spec.name);
		result->spec.obstacle =
			event->spec.obstacle ? pool_add(strings, event->spec.obstacle) : nullptr;
		result->cpus = counters->by > BY_CPU
				       ? hashmap_get(&counters->groups, cell->key.row)->size
				       : 0;
		result->enabled += (double)(timed ? cell->count.enabled : elapsed);
		result->running += (double)(timed ? cell->count.running : elapsed);
		if (!event->spec.obstacle && !isnan(value))
			moments_add(&result->value, value);
	}
}

void results_add_usage(struct results *results, const struct rusage *usage)
{
	moments_add(&results->user_time, seconds(nanoseconds_of(usage->ru_utime)));
	moments_add(&results->system_time, seconds(nanoseconds_of(usage->ru_stime)));
	moments_add(&results->peak_memory, 1024.0 * (double)usage->ru_maxrss);
}

/* The mean of another event in the same row, on the same kind of core and in the same modes; or 0.
 */
static double partner(const struct results *results, const struct result *of, u32 type, u64 config)
{
	const struct result *first = of, *last = vec_last(&results->rows);

	while (first > results->rows.items && first[-1].key.label == of->key.label)
		first--;
	for (const struct result *other = first; other <= last && other->key.label == of->key.label;
	     other++)
		if (event_is(&other->spec, type, config) &&
		    (type == PERF_TYPE_SOFTWARE ||
		     (other->spec.pmu == of->spec.pmu &&
		      other->spec.attr.exclude_kernel == of->spec.attr.exclude_kernel &&
		      other->spec.attr.exclude_user == of->spec.attr.exclude_user)))
			return other->value.mean;
	return 0;
}

static struct metric ratio(double value, double whole, const char *unit)
{
	return whole > 0 ? (struct metric){ value / whole, unit } : (struct metric){};
}

struct metric result_metric(const struct results *results, const struct result *result)
{
	const u64 cache_miss = (u64)PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
	const struct event_spec *spec = &result->spec;
	double value = result->value.mean;
	double milliseconds =
		partner(results, result, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
			?: partner(results, result, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	if (!result->value.count || (*spec->unit && !event_is_clock(spec)))
		return (struct metric){};
	if (event_is_clock(spec))
		return ratio(value, 1e3 * results->elapsed.mean, "CPUs utilized");
	if (event_is(spec, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return ratio(value, 1e6 * milliseconds, "GHz");
	if (event_is(spec, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
		return ratio(value,
			     partner(results, result, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES),
			     "insn per cycle");
	if (event_is(spec, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES))
		return ratio(100 * value,
			     partner(results, result, PERF_TYPE_HARDWARE,
				     PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
			     "of all branches");
	if (event_is(spec, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES))
		return ratio(100 * value,
			     partner(results, result, PERF_TYPE_HARDWARE,
				     PERF_COUNT_HW_CACHE_REFERENCES),
			     "of all cache refs");
	if (spec->attr.type == PERF_TYPE_HW_CACHE && (spec->attr.config & cache_miss))
		return ratio(100 * value,
			     partner(results, result, PERF_TYPE_HW_CACHE,
				     (u32)spec->attr.config & ~cache_miss),
			     "of all accesses");

	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct metric rate = ratio(1e3 * value, milliseconds, rates[0]);

	for (size_t i = 1; i < ARRAY_SIZE(rates) && rate.value >= 1000; i++)
		rate = (struct metric){ rate.value / 1000, rates[i] };
	return rate;
}

void results_free(struct results *results)
{
	hashmap_free(&results->rows);
	pool_free(&results->strings);
}
