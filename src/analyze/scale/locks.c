// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/locks.h"

#include "analyze/sleep/kinds.h"

enum {
	MAX_LOCKS = 256, /* beyond which the rest count as one */
	MAX_SITES_OF_LOCK = 64
};

static struct site *site_at(const struct ledger *ledger, u32 index)
{
	return &ledger->sites.items[index];
}

/* The stripes of a lock have many addresses and one place, and are one loss. */
static bool wait_for_same(const struct site *a, const struct site *b)
{
	if (a->address && a->address == b->address)
		return true;
	if (*a->object && a->object == b->object)
		return true;
	if (a->place.ip != b->place.ip || a->calls.count != b->calls.count)
		return false;
	for (size_t i = 0; i < a->calls.count; i++)
		if (a->calls.items[i].ip != b->calls.items[i].ip)
			return false;
	return true;
}

static struct lock *add_lock(struct ledger *ledger, const char *name)
{
	if (ledger->locks.count < MAX_LOCKS)
		return vec_push(&ledger->locks, { .name = name, .finding = NO_INDEX });
	vec_last(&ledger->locks)->name = analysis_text(ledger->analysis, "many other locks");
	return vec_last(&ledger->locks);
}

static struct lock *find_lock(struct ledger *ledger, const struct site *site)
{
	vec_each (lock, &ledger->locks)
		vec_each (index, &lock->sites)
			if (wait_for_same(site_at(ledger, *index), site))
				return lock;
	return add_lock(ledger, site->object);
}

struct lock *lock_awaited_at(struct ledger *ledger, u32 index)
{
	struct site *site = site_at(ledger, index);

	if (site->lock != NO_INDEX)
		return &ledger->locks.items[site->lock];

	struct lock *lock = find_lock(ledger, site);

	if (!*lock->name)
		lock->name = site->object;
	if (lock->sites.count < MAX_SITES_OF_LOCK)
		vec_push(&lock->sites, index);
	site->lock = lock - ledger->locks.items;
	return lock;
}

/* From 0, for a site that has nothing to do with the lock, to 2. */
static int closeness(const struct ledger *ledger, const struct site *site, const struct lock *lock)
{
	bool wakes_or_sleeps = site->wait == WAIT_LOCK && site->kind != SITE_WORK;

	vec_each (index, &lock->sites) {
		const struct site *waiter = site_at(ledger, *index);
		bool in_same_call = *site->via && site->via == waiter->via;

		if (waiter->function == site->function && (in_same_call || wakes_or_sleeps))
			return 2;
	}
	/* The kernel does not give a sample's callers in the program. */
	return site->wait == WAIT_LOCK && site->kind == SITE_KERNEL;
}

static u32 closest_lock(const struct ledger *ledger, const struct site *site)
{
	const struct lock *best = nullptr;
	int best_closeness = 0;

	vec_each (lock, &ledger->locks) {
		int close = closeness(ledger, site, lock);

		if (close > best_closeness ||
		    (best && close == best_closeness && lock->waited > best->waited)) {
			best = lock;
			best_closeness = close;
		}
	}
	return best ? (u32)(best - ledger->locks.items) : NO_INDEX;
}

/* A lock's code enters the kernel, or the slow path of Go or Rust, only if the lock is contended.
 */
static bool shows_contention(const struct site *site)
{
	if (site->wait != WAIT_LOCK)
		return false;
	return (site->kind == SITE_AFTER_CALL && site->system_time > 0) ||
	       strstr(site->via, "lockSlow") || strstr(site->via, "_contended");
}

void find_locks(struct ledger *ledger)
{
	vec_each (cell, &ledger->sleeps)
		if (cell->key.site != NO_INDEX &&
		    site_at(ledger, cell->key.site)->wait == WAIT_LOCK)
			lock_awaited_at(ledger, cell->key.site)->waited += cell->amount;
	vec_each (site, &ledger->sites)
		if (site_spins(site) && site->wait == WAIT_LOCK)
			lock_awaited_at(ledger, site - ledger->sites.items)->waited +=
				site->user_time;
	vec_each (site, &ledger->sites) {
		if (site->kind == SITE_SLEEP || site_spins(site))
			continue;
		site->lock = closest_lock(ledger, site);
		if (site->lock == NO_INDEX && shows_contention(site))
			lock_awaited_at(ledger, site - ledger->sites.items);
	}
}

static u32 lock_on_line(const struct ledger *ledger, const struct report_line *line)
{
	u64 line_size = ledger->analysis->profile.line_size;

	vec_each (lock, &ledger->locks)
		vec_each (index, &lock->sites)
			if (site_at(ledger, *index)->address - line->address < line_size)
				return lock - ledger->locks.items;
	return NO_INDEX;
}

/* As for the lists inside malloc(), which move between the CPUs along with its lock. */
static u32 lock_around_most(const struct ledger *ledger, u32 finding)
{
	AUTO_HASHMAP tally_map locks = {};
	double total = 0;

	vec_each (site, &ledger->sites) {
		if (site->key.finding != finding)
			continue;
		tally_add(&locks, site->lock, site->weight);
		total += site->weight;
	}
	vec_each (lock, &locks)
		if (lock->time > total / 2)
			return lock->key;
	return NO_INDEX;
}

static u32 lock_named(struct ledger *ledger, const struct report_access *access)
{
	vec_each (lock, &ledger->locks)
		if (*lock->name &&
		    (lock->name == access->name || lock->name == access->generic_name))
			return lock - ledger->locks.items;

	const struct lock *added = add_lock(ledger, access->name);

	return added - ledger->locks.items;
}

/* A lock can be fought over without any thread going to sleep. */
static u32 lock_among_accesses(struct ledger *ledger, const struct finding *finding)
{
	vec_each (access, &finding->lines.items->accesses)
		if (access->lock && access->shared)
			return lock_named(ledger, access);
	return NO_INDEX;
}

u32 lock_of_finding(struct ledger *ledger, u32 index)
{
	const struct finding *finding = &ledger->analysis->report->findings.items[index];
	u32 lock = lock_on_line(ledger, finding->lines.items);

	if (lock == NO_INDEX)
		lock = lock_among_accesses(ledger, finding);
	if (lock == NO_INDEX)
		lock = lock_around_most(ledger, index);
	if (lock != NO_INDEX && ledger->locks.items[lock].finding == NO_INDEX)
		ledger->locks.items[lock].finding = index;
	return lock;
}

/* A function that only waits, such as acquire(), leaves the holding to its caller. */
static u32 taker_of(const struct ledger *ledger, const struct site *waiter)
{
	const struct function *function = &ledger->functions.items[waiter->function];
	bool only_waits = wait_kind_of_function(function->key) == WAIT_LOCK ||
			  (waiter->kind == SITE_SPIN && !*waiter->via &&
			   function->time < waiter->user_time / 4);

	return only_waits && waiter->callers.count ? waiter->callers.items[0] : waiter->function;
}

bool site_may_hold(const struct ledger *ledger, const struct site *site, const struct lock *lock)
{
	vec_each (index, &lock->sites) {
		u32 taker = taker_of(ledger, site_at(ledger, *index));

		if (site->function == taker || u32_vec_has(&site->callers, taker))
			return true;
	}
	return false;
}

u32 lock_held_at(const struct ledger *ledger, const struct site *site)
{
	const struct lock *best = nullptr;

	vec_each (lock, &ledger->locks)
		if (lock->waited > (best ? best->waited : 0) && site_may_hold(ledger, site, lock))
			best = lock;
	return best ? (u32)(best - ledger->locks.items) : NO_INDEX;
}
