// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/ledger.h"

struct account *ledger_account(struct ledger *ledger, enum loss_cause cause, u32 subject)
{
	return hashmap_get(&ledger->accounts, { cause, subject });
}

struct account *ledger_account_of_call(struct ledger *ledger, const struct site *site)
{
	if (site->lock == NO_INDEX)
		return ledger_account(ledger, CAUSE_KERNEL, 0);
	return ledger_account(ledger, CAUSE_LOCK, site->lock);
}

u32 ledger_step(const struct ledger *ledger, u64 time)
{
	double step = (double)(time - MIN(time, ledger->start)) / ledger->step_length;

	return (u32)fmin(step, ledger->step_count - 1);
}

void ledger_spread(struct ledger *ledger, u64 start, u64 end, double amount,
		   void (*add)(struct ledger *ledger, u32 step, double part, const void *context),
		   const void *context)
{
	if (end <= start || end <= ledger->start || start >= ledger->end)
		return;

	double from = (double)(MAX(start, ledger->start) - ledger->start);
	double to = (double)(MIN(end, ledger->end) - ledger->start);

	for (u32 step = ledger_step(ledger, start); step <= ledger_step(ledger, end); step++) {
		double overlap = fmin(to, (step + 1) * ledger->step_length) -
				 fmax(from, step * ledger->step_length);

		if (overlap > 0)
			add(ledger, step, amount * overlap / (double)(end - start), context);
	}
}

double cell_time(const struct ledger *ledger, const struct cell *cell)
{
	const struct site *site = &ledger->sites.items[cell->key.site];

	return (site->user_time + site->system_time) * part_of(cell->amount, site->weight);
}

bool runs_in_parallel(const struct function *function)
{
	/* At least one of so many samples must have overlapped another thread's. */
	const u32 parts = 20;

	return function->overlaps > 1 && function->overlaps >= function->samples / parts;
}

void ledger_free(struct ledger *ledger)
{
	vec_each (site, &ledger->sites) {
		vec_free(&site->callers);
		vec_free(&site->calls);
	}
	vec_each (lock, &ledger->locks) {
		vec_free(&lock->sites);
		vec_free(&lock->holders);
		hashmap_free(&lock->holding);
	}
	vec_each (account, &ledger->accounts) {
		hashmap_free(&account->functions);
		hashmap_free(&account->waits);
		hashmap_free(&account->calls);
		hashmap_free(&account->waiters);
	}
	hashmap_free(&ledger->functions);
	hashmap_free(&ledger->sites);
	hashmap_free(&ledger->samples);
	hashmap_free(&ledger->sleeps);
	hashmap_free(&ledger->workers);
	vec_free(&ledger->locks);
	hashmap_free(&ledger->accounts);
}
