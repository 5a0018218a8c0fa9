// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/turns.h"

/* Code is shared out if other threads than its busiest have this part of its time. */
#define SHARED_OUT 0.3
/* One thread at work keeps so many CPUs busy, with those that wake up in vain. */
#define ONE_AT_A_TIME 1.4

static const struct site *site_of(const struct ledger *ledger, const struct cell *cell)
{
	return &ledger->sites.items[cell->key.site];
}

static double work_of(const struct ledger *ledger, const struct cell *cell)
{
	const struct site *site = site_of(ledger, cell);

	return site_spins(site) ? 0 : site->user_time * part_of(cell->amount, site->weight);
}

static void find_shared_out_functions(struct ledger *ledger)
{
	AUTO_HASHMAP tally_map parts = { 0 }; /* by function and thread */

	vec_each (function, &ledger->functions)
		function->is_shared_out = function->time > 0;
	vec_each (cell, &ledger->samples) {
		u32 index = site_of(ledger, cell)->function;
		struct function *function = &ledger->functions.items[index];
		struct tally *part = hashmap_get(&parts, (u64)index << 32 | cell->key.tid);

		part->time += work_of(ledger, cell);
		if (part->time > (1 - SHARED_OUT) * function->time)
			function->is_shared_out = false;
	}
}

/* Of two locks, either of which may be NO_INDEX. */
static u32 more_awaited(const struct ledger *ledger, u32 a, u32 b)
{
	if (a == NO_INDEX || b == NO_INDEX)
		return MIN(a, b);
	return ledger->locks.items[b].waited > ledger->locks.items[a].waited ? b : a;
}

static void note_locks(const struct ledger *ledger, const cell_map *cells, u32 *lock_of_step)
{
	vec_each (cell, cells)
		if (cell->key.site != NO_INDEX && site_of(ledger, cell)->wait == WAIT_LOCK)
			lock_of_step[cell->key.step] = more_awaited(
				ledger, lock_of_step[cell->key.step], site_of(ledger, cell)->lock);
}

void find_turn_taking(struct ledger *ledger)
{
	AUTO_HASHMAP tally_map company = { 0 }; /* by function: its time, times the busy CPUs */
	u32 lock_of_step[MAX_STEPS];

	find_shared_out_functions(ledger);
	for (size_t i = 0; i < MAX_STEPS; i++)
		lock_of_step[i] = NO_INDEX;
	note_locks(ledger, &ledger->samples, lock_of_step);
	note_locks(ledger, &ledger->sleeps, lock_of_step);
	vec_each (function, &ledger->functions)
		function->guard = NO_INDEX;
	vec_each (cell, &ledger->samples) {
		u32 index = site_of(ledger, cell)->function;
		struct function *function = &ledger->functions.items[index];
		double busy_cpus = ledger->steps[cell->key.step].running / ledger->step_length;

		tally_add(&company, index, work_of(ledger, cell) * busy_cpus);
		if (function->is_shared_out)
			function->guard =
				more_awaited(ledger, function->guard, lock_of_step[cell->key.step]);
	}
	vec_each (tally, &company) {
		struct function *function = &ledger->functions.items[tally->key];

		if (tally->time > ONE_AT_A_TIME * function->time)
			function->guard = NO_INDEX;
	}
}
