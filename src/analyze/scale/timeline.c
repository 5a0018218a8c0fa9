// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/timeline.h"

enum {
	MAX_THREADS = 64
};

static int by_running(const void *a, const void *b)
{
	const struct worker *x = a, *y = b;

	return COMPARE(y->running, x->running) ?: COMPARE(x->key, y->key);
}

/* nullptr for a thread that is not shown. The workers must be in the timeline's order. */
static float *parts_of(const struct ledger *ledger, const struct cell *cell)
{
	const struct worker *worker = hashmap_find(&ledger->workers, cell->key.tid);
	size_t index = worker ? (size_t)(worker - ledger->workers.items) : SIZE_MAX;

	if (index >= ledger->result->timeline.count)
		return nullptr;
	return ledger->result->timeline.items[index].parts[cell->key.step];
}

static enum doing doing_in_sleep(const struct ledger *ledger, const struct cell *cell)
{
	if (cell->key.site == NO_INDEX)
		return DOING_OTHER_WAIT;

	enum wait_kind kind = ledger->sites.items[cell->key.site].wait;

	if (kind == WAIT_IO || kind == WAIT_EVENTS || kind == WAIT_TIMER)
		return DOING_IO_WAIT;
	return kind == WAIT_LOCK ? DOING_LOCK_WAIT : DOING_OTHER_WAIT;
}

void draw_timeline(struct ledger *ledger)
{
	struct scaling *result = ledger->result;
	float length = (float)ledger->step_length;

	result->steps = ledger->step_count;
	hashmap_sort(&ledger->workers, by_running);
	for (size_t i = 0; i < MIN(ledger->workers.count, MAX_THREADS); i++) {
		const struct worker *worker = &ledger->workers.items[i];
		struct thread_timeline *row = vec_push(&result->timeline, { .tid = worker->key });

		for (u32 step = 0; step < ledger->step_count; step++)
			row->parts[step][DOING_WORK] = fminf(worker->steps[step] / length, 1);
	}
	vec_each (cell, &ledger->sleeps) {
		float *parts = parts_of(ledger, cell);

		if (parts)
			parts[doing_in_sleep(ledger, cell)] += (float)cell->amount / length;
	}
	vec_each (cell, &ledger->samples) {
		float *parts = parts_of(ledger, cell);

		if (!parts || !site_spins(&ledger->sites.items[cell->key.site]))
			continue;

		float spinning = fminf((float)cell_time(ledger, cell) / length, parts[DOING_WORK]);

		parts[DOING_WORK] -= spinning;
		parts[DOING_SPIN] += spinning;
	}
	vec_sort(&result->timeline, compare_u32);
}
