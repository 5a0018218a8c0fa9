// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/losses.h"

#include "analyze/scale/code.h"
#include "analyze/scale/locks.h"
#include "analyze/scale/turns.h"

enum {
	MAX_NAMES = 8, /* in each list of a loss */
	LOCATED_FUNCTIONS = 16,
	ENOUGH_HOLDS = 5 /* samples of a lock's holder */
};

#define LEAST_LOSS 0.0005
#define LEAST_NAMED_PART 0.03
/* A cure seldom removes a whole loss, and what the next run loses varies by about as much. */
#define CURE_SPREAD 0.15
/* No two runs agree more closely than this part of the whole. */
#define LEAST_MARGIN 0.015
/* A page fault takes at least this long. */
#define FAULT_TIME 500.0

enum grouping {
	BY_FUNCTION,
	BY_WAIT,
	BY_CALL,
	BY_KERNEL_FUNCTION
};

struct group {
	const char *key;
	double time, site_time;
	const struct site *site; /* the largest */
};

typedef HASHMAP(struct group) group_map;

static const char *group_key(const struct ledger *ledger, const struct site *site,
			     enum grouping grouping)
{
	if (grouping == BY_CALL)
		return site->call;
	if (grouping == BY_KERNEL_FUNCTION)
		return site->kernel_function;
	return ledger->functions.items[site->function].key;
}

static int by_group_time(const void *a, const void *b)
{
	const struct group *x = a, *y = b;

	return COMPARE(y->time, x->time) ?: strcmp(x->key, y->key);
}

/* Returns the time of all the tallies, named or not. */
static double group_tallies(const struct ledger *ledger, const tally_map *tallies,
			    enum grouping grouping, group_map *groups)
{
	double total = 0;

	vec_each (tally, tallies) {
		const struct site *site = &ledger->sites.items[tally->key];
		const char *key = group_key(ledger, site, grouping);

		total += tally->time;
		if (!*key)
			continue;

		struct group *group = hashmap_get(groups, key);

		group->time += tally->time;
		if (tally->time > group->site_time) {
			group->site_time = tally->time;
			group->site = site;
		}
	}
	hashmap_sort(groups, by_group_time);
	return total;
}

static struct code_share bare_name(const char *name, double share)
{
	return (struct code_share){
		.symbol = name, .name = name, .file = "", .via = "", .share = share
	};
}

static struct code_share describe_group(struct ledger *ledger, const struct group *group,
					enum grouping grouping, double whole)
{
	struct code_share code = bare_name(group->key, 0);

	if (grouping == BY_FUNCTION)
		code = describe_function(ledger, group->site);
	else if (grouping == BY_WAIT)
		code = describe_wait(ledger, group->site);
	code.share = part_of(group->time, whole);
	return code;
}

/* Their shares are of the list's own sum. */
static code_shares name_largest(struct ledger *ledger, const tally_map *tallies,
				enum grouping grouping)
{
	AUTO_HASHMAP group_map groups = {};
	double total = group_tallies(ledger, tallies, grouping, &groups);
	code_shares names = {};

	vec_each (group, &groups)
		if (names.count < MAX_NAMES &&
		    (!names.count || group->time >= LEAST_NAMED_PART * total))
			vec_push(&names, describe_group(ledger, group, grouping, total));
	return names;
}

static double sum_of(const tally_map *tallies)
{
	double sum = 0;

	vec_each (tally, tallies)
		sum += tally->time;
	return sum;
}

/* By the samples of its known holders, or else by the functions that take it and ran meanwhile. */
static void name_holders(struct ledger *ledger, const struct account *account,
			 struct scaling_loss *loss)
{
	const struct lock *lock = &ledger->locks.items[account->key.subject];
	AUTO_HASHMAP tally_map takers = {};
	const tally_map *named = &account->functions;

	vec_each (tally, &account->functions)
		if (site_may_hold(ledger, &ledger->sites.items[tally->key], lock))
			tally_add(&takers, tally->key, tally->time);
	if (sum_of(&lock->holding) >= ENOUGH_HOLDS)
		named = &lock->holding;
	else if (sum_of(&takers) > account->holder_weight / 2)
		named = &takers;
	loss->functions = name_largest(ledger, named, BY_FUNCTION);
	if (!loss->functions.count)
		return;

	/* Some thread held it throughout. If all other code ran too little, that leaves the first.
	 */
	double others = sum_of(named) * (1 - loss->functions.items->share);

	loss->functions_hold_it =
		named != &account->functions || others < account->holder_weight / 2;
}

static void describe_lock(struct ledger *ledger, const struct account *account,
			  struct scaling_loss *loss)
{
	const struct lock *lock = &ledger->locks.items[account->key.subject];

	name_holders(ledger, account, loss);
	loss->subject = lock->name;
	loss->finding = lock->finding == NO_INDEX ? -1 : (int)lock->finding;
	loss->held = whole_time(account->held);
	vec_append(&loss->holders, lock->holders.items, lock->holders.count);
	vec_sort(&loss->holders, compare_u32);
	if (!loss->waits.count && lock->sites.count)
		vec_push(&loss->waits,
			 describe_wait(ledger, &ledger->sites.items[lock->sites.items[0]]))
			->share = 1;
}

static void describe_sharing(struct ledger *ledger, u32 finding, struct scaling_loss *loss)
{
	AUTO_HASHMAP tally_map users = {};

	vec_each (site, &ledger->sites)
		if (site->key.finding == finding)
			tally_add(&users, site - ledger->sites.items, site->user_time);
	loss->functions = name_largest(ledger, &users, BY_FUNCTION);
	loss->subject = ledger->analysis->report->findings.items[finding].name;
	loss->finding = (int)finding;
}

/* Without samples of the kernel, only their number shows that they matter. */
static void mention_page_faults(const struct ledger *ledger, struct scaling_loss *loss)
{
	double time = FAULT_TIME * (double)recording_number(ledger->recording, "page_faults");

	vec_each (call, &loss->calls)
		if (equal(call->name, PAGE_FAULTS))
			return;
	if (!loss->kernel_functions.count && time >= LEAST_NAMED_PART * ledger->system_time)
		vec_push(&loss->calls, bare_name(PAGE_FAULTS, 0));
}

static struct range saving_of(const struct ledger *ledger, const struct account *account,
			      double whole, double useful)
{
	double best = account_time(account);
	double samples = fmax((double)ledger->analysis->profile.samples, 1);
	double sampling =
		sqrt((account->spinning + account->working) * ledger->user_time / samples);
	/* The error of the useful work falls on the extra time, and most on what has no cause. */
	double noise = ledger->baseline.noise * useful;

	if (account->key.cause != CAUSE_DEARER_CODE)
		noise = fmin(noise, account->working / 2);

	double spread = fmax(CURE_SPREAD * best * (1 - best / whole / 2), LEAST_MARGIN * whole);
	double margin = hypot(hypot(spread, noise), sampling);
	struct range time = { fmax(best - account->below - margin, 0), best,
			      best + account->above + margin };

	time.high = fmax(fmin(time.high, whole - useful / 2), best);
	return range_scaled(time, 1 / whole);
}

static struct scaling_loss loss_of(struct ledger *ledger, const struct account *account,
				   double whole)
{
	enum loss_cause cause = account->key.cause;
	struct scaling_loss loss = {
		.cause = cause,
		.saving = saving_of(ledger, account, whole, ledger->result->useful * whole),
		.asleep = account->asleep / whole,
		.spinning = account->spinning / whole,
		.working = account->working / whole,
		.subject = "",
		.finding = -1,
		.took_turns = cause == CAUSE_UNSEEN_SLEEP && account->key.subject == UNSEEN_TURNS,
		.waits = name_largest(ledger, &account->waits, BY_WAIT),
		.calls = name_largest(ledger, &account->calls, BY_CALL),
		.kernel_functions = name_largest(ledger, &account->calls, BY_KERNEL_FUNCTION),
	};

	vec_each (waiter, &account->waiters)
		vec_push(&loss.waiters, waiter->key);
	vec_sort(&loss.waiters, compare_u32);
	if (cause == CAUSE_LOCK)
		describe_lock(ledger, account, &loss);
	else if (cause == CAUSE_FALSE_SHARING || cause == CAUSE_TRUE_SHARING)
		describe_sharing(ledger, account->key.subject, &loss);
	else
		loss.functions = name_largest(ledger, &account->functions, BY_FUNCTION);
	if (cause == CAUSE_KERNEL)
		mention_page_faults(ledger, &loss);
	return loss;
}

static int by_account_time(const void *a, const void *b)
{
	const struct account *x = a, *y = b;

	return COMPARE(account_time(y), account_time(x))
		       ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

void list_losses(struct ledger *ledger)
{
	struct scaling *result = ledger->result;
	double whole = ledger->cpus * (double)result->wall_time, lost = 0;

	hashmap_sort(&ledger->accounts, by_account_time);
	vec_each (account, &ledger->accounts)
		if (account_time(account) >= LEAST_LOSS * whole)
			lost += account_time(account);
	/* A program can widen its own affinity, and so use more than its CPUs have. */
	whole = fmax(fmax(whole, lost), 1);
	result->useful = 1 - lost / whole;
	vec_each (account, &ledger->accounts)
		if (account_time(account) >=
			    LEAST_LOSS * ledger->cpus * (double)result->wall_time &&
		    account_time(account) > 0)
			vec_push(&result->losses, loss_of(ledger, account, whole));
}

static code_shares name_all(struct ledger *ledger, const tally_map *tallies, enum grouping grouping)
{
	AUTO_HASHMAP group_map groups = {};
	double whole = ledger->user_time + ledger->system_time;
	code_shares names = {};

	group_tallies(ledger, tallies, grouping, &groups);
	vec_each (group, &groups) {
		/* Finding a source line can take reading a whole unit's debug information. */
		if (names.count < LOCATED_FUNCTIONS)
			vec_push(&names, describe_group(ledger, group, grouping, whole));
		else
			vec_push(&names, bare_name(group->key, part_of(group->time, whole)));
	}
	return names;
}

void list_hot_code(struct ledger *ledger)
{
	AUTO_HASHMAP tally_map user = {}, system = {};

	vec_each (site, &ledger->sites) {
		if (site_spins(site))
			continue;
		tally_add(&user, site - ledger->sites.items, site->user_time);
		tally_add(&system, site - ledger->sites.items, site->system_time);
	}
	ledger->result->functions = name_all(ledger, &user, BY_FUNCTION);
	ledger->result->calls = name_all(ledger, &system, BY_CALL);
}
