// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/extra.h"

#include "analyze/scale/growth.h"
#include "analyze/scale/locks.h"

/* A stall slows the code around it too, but by no more than so many times its own upper bound. */
#define MAX_DRAG 4.0

/* What a finding has been given, and the most that it can be. */
struct claim {
	double direct, displaced;
	double bound;
};

/* A function that touches a finding's line. */
struct use {
	struct {
		u32 function, finding;
	} key;
};

static void charge_kernel(struct ledger *ledger, double extra, const growth_map *growths)
{
	vec_each (site, &ledger->sites) {
		const struct growth *growth = hashmap_find(growths, site->call);
		double time =
			growth ? growth->extra * part_of(own_time(site, true), growth->now) : 0;
		struct account *account = ledger_account_of_call(ledger, site);

		account->working += time;
		tally_add(&account->calls, site - ledger->sites.items, time);
		extra -= time;
	}
	ledger_account(ledger, CAUSE_KERNEL, 0)->working += fmax(extra, 0);
}

static double user_work(const struct ledger *ledger)
{
	return ledger->user_time - ledger->user_spinning;
}

static double system_work(const struct ledger *ledger)
{
	return ledger->system_time - ledger->system_spinning;
}

/* What the recording alone says that a finding costs, in CPU time other than spinning. */
static struct range finding_time(const struct ledger *ledger, u32 index)
{
	const struct report *report = ledger->analysis->report;
	double all = 0, spinning = 0;

	vec_each (site, &ledger->sites) {
		if (site->key.finding != index)
			continue;
		all += site->weight;
		spinning += site_spins(site) ? site->weight : 0;
	}

	double scale = share_of_samples(report, ledger->user_time) * (1 - part_of(spinning, all));
	struct range time = range_scaled(report->findings.items[index].cost, scale);

	if (report->summary.by_latency) /* loads overlap, so their latency only bounds the time */
		time.low = 0;
	return range_capped(time, user_work(ledger));
}

static void charge(struct account *account, struct range time, double part)
{
	account->working += time.best * part;
	account->below += (time.best - time.low) * part;
	account->above += (time.high - time.best) * part;
}

static void charge_finding(struct ledger *ledger, u32 index, struct range time)
{
	const struct finding *finding = &ledger->analysis->report->findings.items[index];
	double false_part = fmin(part_of(finding->false_cost.best, finding->cost.best), 1);

	charge(ledger_account(ledger, CAUSE_FALSE_SHARING, index), time, false_part);
	if (false_part >= 1)
		return;

	u32 lock = lock_of_finding(ledger, index);

	if (lock == NO_INDEX)
		charge(ledger_account(ledger, CAUSE_TRUE_SHARING, index), time, 1 - false_part);
	else
		charge(ledger_account(ledger, CAUSE_LOCK, lock), time, 1 - false_part);
}

/*
 * Where a function grew, the time at its contended lines and in its locks is the first suspect.
 * Adds that to their claims, and leaves the rest in `growths`.
 */
static void charge_direct_causes(struct ledger *ledger, growth_map *growths, struct claim *claims)
{
	vec_each (site, &ledger->sites) {
		const struct growth *growth = hashmap_get(growths, growth_key(ledger, site, false));
		double time =
			own_time(site, false) * fmin(part_of(growth->extra, growth->evidence), 1);

		if (site->key.finding != NO_INDEX)
			claims[site->key.finding].direct += time;
		else if (site->lock != NO_INDEX)
			ledger_account(ledger, CAUSE_LOCK, site->lock)->working += time;
	}
	vec_each (growth, growths)
		growth->extra = fmax(growth->extra - growth->evidence, 0);
}

static void charge_other(struct ledger *ledger, const growth_map *growths, double time)
{
	struct account *account = ledger_account(ledger, CAUSE_DEARER_CODE, 0);

	account->working += time;
	vec_each (function, &ledger->functions) {
		const struct growth *growth = hashmap_find(growths, function->key);

		if (growth)
			tally_add(&account->functions, function->hottest_site, growth->extra);
	}
}

static double sum_of_extra(const growth_map *growths)
{
	double sum = 0;

	vec_each (growth, growths)
		sum += growth->extra;
	return sum;
}

/* A stall is often paid for at later instructions, so the users of a line give it their growth. */
static void charge_users(struct ledger *ledger, growth_map *growths, struct claim *claims)
{
	AUTO_HASHMAP HASHMAP(struct use) uses = {};
	AUTO_HASHMAP tally_map bounds = {}; /* by function */

	vec_each (site, &ledger->sites)
		if (site->key.finding != NO_INDEX && !site_spins(site))
			hashmap_get(&uses, { site->function, site->key.finding });
	vec_each (use, &uses)
		tally_add(&bounds, use->key.function, claims[use->key.finding].bound);
	vec_each (use, &uses) {
		struct claim *claim = &claims[use->key.finding];
		struct growth *growth =
			hashmap_get(growths, ledger->functions.items[use->key.function].key);
		struct tally *rivals = hashmap_get(&bounds, use->key.function);
		double room = fmax(MAX_DRAG * claim->bound - claim->direct - claim->displaced, 0);
		double time =
			fmin(growth->extra * fmin(part_of(claim->bound, rivals->time), 1), room);

		claim->displaced += time;
		growth->extra -= time;
		rivals->time -= claim->bound;
	}
}

static double room_of(const struct claim *claim)
{
	return fmax(claim->bound - claim->direct - claim->displaced, 0);
}

/* What other functions grew goes to the findings only as far as their own bounds allow. */
static void charge_user_time(struct ledger *ledger, double extra)
{
	size_t count = ledger->analysis->report->findings.count;
	AUTO_FREE struct claim *claims = allocate(count + 1, sizeof(*claims));
	AUTO_HASHMAP growth_map growths = {};
	double room = 0;

	for (size_t i = 0; i < count; i++)
		claims[i].bound = finding_time(ledger, i).high;
	find_growth(ledger, false, extra, &growths);

	double left = extra - sum_of_extra(&growths); /* all of it, if there are no samples */

	charge_direct_causes(ledger, &growths, claims);
	charge_users(ledger, &growths, claims);
	left += sum_of_extra(&growths);
	for (size_t i = 0; i < count; i++)
		room += room_of(&claims[i]);

	double unexplained = fmax(left - room, 0);

	for (size_t i = 0; i < count; i++) {
		const struct claim *claim = &claims[i];
		double best = claim->direct + claim->displaced +
			      room_of(claim) * fmin(part_of(left, room), 1);

		charge_finding(ledger, i,
			       (struct range){ (claim->direct + 3 * best) / 4, best,
					       best + fmin(unexplained, best) });
	}
	charge_other(ledger, &growths, unexplained);
}

/* One CPU may need more time in the kernel. That does not undo what the findings cost. */
static double least_extra_user_time(const struct ledger *ledger)
{
	double found = 0;

	for (size_t i = 0; i < ledger->analysis->report->findings.count; i++)
		found += finding_time(ledger, i).best;
	return fmin(found, user_work(ledger) - ledger->baseline.user);
}

void measure_extra_time(struct ledger *ledger)
{
	AUTO_HASHMAP growth_map calls = {};
	/* The sum is exact. The kernel only samples how it divides. */
	double extra = fmax(user_work(ledger) + system_work(ledger) - ledger->baseline.user -
				    ledger->baseline.system,
			    0);
	double in_kernel = fmin(fmax(system_work(ledger) - ledger->baseline.system, 0), extra);

	find_growth(ledger, true, in_kernel, &calls);
	charge_kernel(ledger, in_kernel, &calls);
	charge_user_time(ledger, fmax(extra - in_kernel, least_extra_user_time(ledger)));
}

void estimate_extra_time(struct ledger *ledger)
{
	size_t count = ledger->analysis->report->findings.count;
	AUTO_HASHMAP growth_map calls = {};
	double left = user_work(ledger);

	for (size_t i = 0; i < count; i++) {
		struct range time = range_capped(finding_time(ledger, i), left);

		charge_finding(ledger, i, time);
		left -= time.best;
	}
	find_growth(ledger, true, system_work(ledger), &calls);
	charge_kernel(ledger, system_work(ledger), &calls);

	/* One run cannot tell how much of it one CPU would have needed too. */
	struct account *kernel = ledger_account(ledger, CAUSE_KERNEL, 0);

	kernel->below = kernel->working;
}
