// SPDX-License-Identifier: GPL-2.0-or-later
#include "count/tally.h"
#include <math.h>

static int by_key(const void *a, const void *b)
{
	const struct cell *x = a, *y = b;

	return COMPARE(x->key.row, y->key.row) ?: COMPARE(x->key.event, y->key.event);
}

tally tally_advance(tally *earlier, const tally *current)
{
	tally steps = {};

	vec_each (cell, current) {
		struct count step = count_less(cell->count, hashmap_get(earlier, cell->key)->count);

		tally_add(&steps, cell->key.row, cell->key.event, step);
		tally_add(earlier, cell->key.row, cell->key.event, step);
	}
	hashmap_sort(&steps, by_key);
	return steps;
}

double count_estimate(struct count count, const struct event_spec *spec)
{
	double value = (double)count.value * spec->scale;

	if (count.running >= count.enabled)
		return value;
	return count.running ? value * (double)count.enabled / (double)count.running : NAN;
}

bool event_is(const struct event_spec *spec, u32 type, u64 config)
{
	return spec->attr.type == type && (u32)spec->attr.config == config;
}

bool event_may_multiplex(const struct event_spec *spec)
{
	return spec->attr.type != PERF_TYPE_SOFTWARE && spec->attr.type != PERF_TYPE_TRACEPOINT;
}

bool event_is_clock(const struct event_spec *spec)
{
	return event_is(spec, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is(spec, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}
