// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/turns.h"

#include "analyze/scale/locks.h"

/* Code is shared out if other threads than its busiest have this part of its time. */
#define SHARED_OUT 0.3
/* One thread at work keeps so many CPUs busy, with those that wake up in vain. */
#define ONE_AT_A_TIME 1.4
/* Threads that fall asleep more often than this wait for each other, and not for more work. */
#define RESTLESS (150.0 * MICROSECOND)
/* The kernel matters once its time is one part in so many of that in user mode. */
#define KERNEL_PARTS 3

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
	AUTO_HASHMAP tally_map parts = {}; /* by function and thread */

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
	AUTO_HASHMAP tally_map company = {}; /* by function: its time, times the busy CPUs */
	AUTO_HASHMAP tally_map unrest = {};  /* and its time in restless steps */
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
		const struct step *step = &ledger->steps[cell->key.step];
		double part = work_of(ledger, cell) / ledger->step_length;

		tally_add(&company, index, part * step->running);
		if (step->sleeps * RESTLESS > ledger->step_length)
			tally_add(&unrest, index, work_of(ledger, cell));
		if (function->is_shared_out)
			function->guard =
				more_awaited(ledger, function->guard, lock_of_step[cell->key.step]);
	}
	vec_each (tally, &company) {
		struct function *function = &ledger->functions.items[tally->key];
		bool is_restless = hashmap_get(&unrest, tally->key)->time > function->time / 2;
		bool is_alone = tally->time <= ONE_AT_A_TIME * function->time;

		function->keeps_others_waking = is_alone && is_restless;
		function->is_run_in_turns = is_alone && function->is_shared_out &&
					    (is_restless || function->guard != NO_INDEX);
	}
}

struct account *account_of_turns(struct ledger *ledger, const struct site *site)
{
	const struct function *function = &ledger->functions.items[site->function];

	if (!function->is_run_in_turns)
		return nullptr;
	if (function->guard == NO_INDEX)
		return ledger_account(ledger, CAUSE_UNSEEN_SLEEP, UNSEEN_TURNS);
	return ledger_account(ledger, CAUSE_LOCK, function->guard);
}

struct account *account_of_holder(struct ledger *ledger, const struct site *site)
{
	u32 lock = lock_held_at(ledger, site);

	if (lock != NO_INDEX)
		return ledger_account(ledger, CAUSE_LOCK, lock);
	/* Code that spends its time in the kernel may take turns there. */
	if (ledger->system_time > ledger->user_time / KERNEL_PARTS)
		return nullptr;
	return account_of_turns(ledger, site);
}
