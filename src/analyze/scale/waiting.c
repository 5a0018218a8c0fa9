// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/waiting.h"

#include "analyze/scale/disturbance.h"
#include "analyze/scale/locks.h"
#include "analyze/scale/turns.h"
#include "analyze/sleep/kinds.h"

/* Threads that spend this part of their CPU time in user mode do not sleep on the kernel's locks.
 */
#define MOSTLY_USER 0.7

struct cells {
	const struct cell *items;
	size_t count;
};

/* One step, and the time in it that has no cause yet. */
struct turn {
	struct ledger *ledger;
	const struct step *step;
	u32 number;
	struct cells samples, sleeps;
	double busiest_worker;
	double idle, spinning, brief_sleeps;
};

static struct cells cells_of_step(const cell_map *cells, u32 step)
{
	size_t first = vec_partition_point(cells, cell, cell->key.step < step);
	size_t end = vec_partition_point(cells, cell, cell->key.step <= step);

	return (struct cells){ end > first ? cells->items + first : nullptr, end - first };
}

static const struct site *site_of(const struct turn *turn, const struct cell *cell)
{
	return cell->key.site == NO_INDEX ? nullptr : &turn->ledger->sites.items[cell->key.site];
}

static enum wait_kind wait_of(const struct turn *turn, const struct cell *cell)
{
	const struct site *site = site_of(turn, cell);

	return site ? site->wait : WAIT_UNKNOWN;
}

/* From 0 to 1. A thread that hardly ever runs would not fill a CPU if its sleep were cured. */
static double appetite(const struct turn *turn, const struct cell *cell)
{
	const double least = 1e-3;
	const struct worker *worker = hashmap_find(&turn->ledger->workers, cell->key.tid);

	return fmax(part_of(worker ? worker->running : 0, turn->busiest_worker), least);
}

static enum loss_cause cause_of_wait(enum wait_kind kind)
{
	static const enum loss_cause causes[WAIT_KINDS] = {
		[WAIT_UNKNOWN] = CAUSE_UNSEEN_SLEEP,
		[WAIT_LOCK] = CAUSE_LOCK,
		[WAIT_KERNEL] = CAUSE_KERNEL,
		[WAIT_IO] = CAUSE_IO,
		[WAIT_EVENTS] = CAUSE_IO,
		[WAIT_TIMER] = CAUSE_IO,
		[WAIT_BARRIER] = CAUSE_IMBALANCE,
		[WAIT_WORK] = CAUSE_IMBALANCE,
		[WAIT_JOIN] = CAUSE_IMBALANCE,
	};

	return causes[kind];
}

/* The CPU time that the cell's thread would have used, had it not slept for that cause. */
static double demand(const struct turn *turn, const struct cell *cell, enum loss_cause cause)
{
	if (cause_of_wait(wait_of(turn, cell)) != cause)
		return 0;
	if (cause == CAUSE_LOCK || cause == CAUSE_KERNEL)
		return cell->amount;
	return cell->amount * appetite(turn, cell);
}

static double total_demand(const struct turn *turn, enum loss_cause cause)
{
	double total = 0;

	vec_each (cell, &turn->sleeps)
		total += demand(turn, cell, cause);
	return total;
}

/* Shares up to `wanted` of the idle time among the sleeps that have this cause. */
static void give_to_sleepers(struct turn *turn, enum loss_cause cause, double wanted)
{
	double scale = part_of(fmin(wanted, turn->idle), total_demand(turn, cause));

	vec_each (cell, &turn->sleeps) {
		const struct site *site = site_of(turn, cell);
		double time = scale * demand(turn, cell, cause);

		if (time <= 0)
			continue;

		struct account *account = ledger_account(
			turn->ledger, cause, site && cause == CAUSE_LOCK ? site->lock : 0);

		account->asleep += time;
		turn->idle = fmax(turn->idle - time, 0);
		tally_add(&account->waiters, cell->key.tid, time);
		if (site)
			tally_add(cause == CAUSE_KERNEL ? &account->calls : &account->waits,
				  cell->key.site, time);
	}
}

static void meet_demand(struct turn *turn, enum loss_cause cause)
{
	give_to_sleepers(turn, cause, total_demand(turn, cause));
}

/* With more threads than CPUs, queueing is in the nature of things and leaves no CPU idle. */
static void give_to_queueing(struct turn *turn)
{
	double time = fmin(turn->step->queued, turn->idle);

	if (turn->step->threads > turn->ledger->cpus)
		return;
	ledger_account(turn->ledger, CAUSE_NO_CPU, 0)->asleep += time;
	turn->idle -= time;
}

/* Shares `time` among the step's work, and charges the parts that have an account. Gives their sum.
 */
static double charge_work(struct turn *turn, double time,
			  struct account *(*account_of)(struct ledger *, const struct site *))
{
	struct ledger *ledger = turn->ledger;
	double work = 0, given = 0;

	vec_each (cell, &turn->samples)
		work += site_spins(site_of(turn, cell)) ? 0 : cell_time(ledger, cell);
	vec_each (cell, &turn->samples) {
		const struct site *site = site_of(turn, cell);
		double part = time * part_of(cell_time(ledger, cell), work);
		struct account *account =
			site->kind == SITE_WORK && part > 0 ? account_of(ledger, site) : nullptr;

		if (!account)
			continue;
		account->asleep += part;
		account->held += part / fmax(ledger->cpus - 1, 1);
		tally_add(&account->functions, cell->key.site, part);
		given += part;
	}
	return given;
}

/* Unless a lock explains them, their cause is known only for the run as a whole. */
static void set_brief_sleeps_aside(struct turn *turn)
{
	double time = fmin(turn->step->brief_sleeps, turn->idle);

	turn->brief_sleeps = time - charge_work(turn, time, account_of_holder);
	turn->idle -= time;
}

/* Every idle thread of a Go program sleeps there, whatever its goroutines wait for. */
static bool is_in_scheduler(const struct turn *turn, const struct cell *cell)
{
	const struct site *site = site_of(turn, cell);

	return site && is_go_runtime(turn->ledger->functions.items[site->function].key);
}

/* Takes only sleeps that do not say what they are for. */
static void give_to_turn_taking(struct turn *turn)
{
	double unexplained = turn->ledger->has_switches ? 0 : turn->idle;

	vec_each (cell, &turn->sleeps)
		if (is_in_scheduler(turn, cell))
			unexplained += cell->amount;
	turn->idle -= charge_work(turn, fmin(unexplained, turn->idle), account_of_turns);
	turn->idle = fmax(turn->idle, 0);
}

static void take_spinning(struct turn *turn)
{
	vec_each (cell, &turn->samples) {
		const struct site *site = site_of(turn, cell);
		double time = cell_time(turn->ledger, cell);

		if (!site_spins(site))
			continue;
		if (site->wait != WAIT_LOCK) {
			turn->spinning += time;
			continue;
		}

		struct account *account = ledger_account(turn->ledger, CAUSE_LOCK, site->lock);

		account->spinning += time;
		tally_add(&account->waits, cell->key.site, time);
		tally_add(&account->waiters, cell->key.tid, time);
	}
}

/* Without switches, code that threads run by turns may as well be under a lock as be serial. */
static bool is_serial(const struct ledger *ledger, const struct function *function)
{
	return !runs_in_parallel(function) && (ledger->has_switches || !function->is_shared_out);
}

/* The cell's time if it is work of this kind, else 0. */
static double work_in(const struct turn *turn, const struct cell *cell, bool parallel)
{
	const struct site *site = site_of(turn, cell);

	if (site_spins(site) || site->kind == SITE_KERNEL ||
	    is_serial(turn->ledger, &turn->ledger->functions.items[site->function]) == parallel)
		return 0;
	return cell_time(turn->ledger, cell);
}

static double total_work(const struct turn *turn, bool parallel)
{
	double total = 0;

	vec_each (cell, &turn->samples)
		total += work_in(turn, cell, parallel);
	return total;
}

/* Of the threads that work while others wait, the busiest is the one that they wait for. */
static double blame(const struct turn *turn, const struct cell *cell, bool parallel)
{
	const struct worker *worker = hashmap_find(&turn->ledger->workers, cell->key.tid);
	double load = worker ? worker->steps[turn->number] / turn->ledger->step_length : 1;

	return work_in(turn, cell, parallel) * load * load;
}

static void name_runners(const struct turn *turn, tally_map *functions, bool parallel, double time)
{
	double total = 0;

	vec_each (cell, &turn->samples)
		total += blame(turn, cell, parallel);
	vec_each (cell, &turn->samples)
		tally_add(functions, cell->key.site,
			  time * part_of(blame(turn, cell, parallel), total));
}

static void name_waiters(const struct turn *turn, struct account *account, double idle,
			 double spinning)
{
	double scale = fmin(part_of(idle, total_demand(turn, CAUSE_IMBALANCE)), 1);

	vec_each (cell, &turn->sleeps)
		if (wait_of(turn, cell) != WAIT_JOIN && !is_in_scheduler(turn, cell))
			tally_add(&account->waits, cell->key.site,
				  scale * demand(turn, cell, CAUSE_IMBALANCE));
	vec_each (cell, &turn->samples)
		if (site_spins(site_of(turn, cell)) && site_of(turn, cell)->wait != WAIT_LOCK &&
		    !is_in_scheduler(turn, cell))
			tally_add(&account->waits, cell->key.site,
				  cell_time(turn->ledger, cell) *
					  part_of(spinning, turn->spinning));
}

/* Gives up to `wanted` of the idle time and the spinning to the code that ran meanwhile. */
static void give_to_runners(struct turn *turn, enum loss_cause cause, double wanted)
{
	double part = fmin(part_of(wanted, turn->idle + turn->spinning), 1);
	double idle = part * turn->idle, spinning = part * turn->spinning;
	struct account *account = ledger_account(turn->ledger, cause, 0);

	account->asleep += idle;
	account->spinning += spinning;
	name_runners(turn, &account->functions, cause != CAUSE_SERIAL, idle + spinning);
	name_waiters(turn, account, idle, spinning);
	turn->idle -= idle;
	turn->spinning -= spinning;
}

static void give_the_rest(struct turn *turn, double stalled)
{
	double serial = total_work(turn, false), parallel = total_work(turn, true);
	bool alone =
		parallel <= 0 && (serial > 0 || turn->step->running <= turn->ledger->step_length);

	/* Only the switches tell a lock from a barrier, or I/O from a slow hand-over. */
	if (!turn->ledger->has_switches) {
		ledger_account(turn->ledger, CAUSE_UNSEEN_SLEEP, 0)->asleep +=
			fmin(stalled, turn->idle);
		turn->idle -= fmin(stalled, turn->idle);
	}
	/* While one thread runs alone, all the other CPUs wait. */
	give_to_runners(turn, CAUSE_SERIAL, alone ? INFINITY : serial * (turn->ledger->cpus - 1));
	if (!turn->ledger->has_switches)
		give_to_runners(turn, CAUSE_IMBALANCE, turn->spinning);
	give_to_runners(turn, turn->ledger->has_switches ? CAUSE_IMBALANCE : CAUSE_UNSEEN_SLEEP,
			INFINITY);
}

/* Each function is weighed by the waiting, times the number of threads that were in it. */
static void note_holders(const struct turn *turn, const tally_map *waited)
{
	double length = turn->ledger->step_length;

	vec_each (lock, waited) {
		struct account *account = ledger_account(turn->ledger, CAUSE_LOCK, lock->key);
		double held = fmin(lock->time, length);

		account->held += held;
		account->holder_weight += lock->time * held / length;
		vec_each (cell, &turn->samples) {
			const struct site *site = site_of(turn, cell);
			double time = site->user_time * part_of(cell->amount, site->weight);

			if (!site_spins(site))
				tally_add(&account->functions, cell->key.site,
					  lock->time * time / length);
		}
	}
}

static void name_lock_holders(const struct turn *turn)
{
	AUTO_HASHMAP tally_map waited = {};

	vec_each (cell, &turn->sleeps)
		if (wait_of(turn, cell) == WAIT_LOCK)
			tally_add(&waited, site_of(turn, cell)->lock, cell->amount);
	vec_each (cell, &turn->samples)
		if (wait_of(turn, cell) == WAIT_LOCK && site_spins(site_of(turn, cell)))
			tally_add(&waited, site_of(turn, cell)->lock,
				  cell_time(turn->ledger, cell));
	note_holders(turn, &waited);
}

static void note_lock_delays(const struct turn *turn)
{
	vec_each (cell, &turn->sleeps) {
		struct worker *worker = hashmap_find(&turn->ledger->workers, cell->key.tid);

		if (!worker || wait_of(turn, cell) != WAIT_LOCK)
			continue;
		worker->delay += cell->amount;
		worker->last_lock = site_of(turn, cell)->lock;
	}
}

/*
 * An unfair lock lets some threads finish first. The CPUs that they leave idle while the others
 * catch up are the lock's doing. At a fair lock, each turn makes up for the wait before it.
 */
static void give_to_catching_up(struct turn *turn)
{
	struct ledger *ledger = turn->ledger;

	vec_each (cell, &turn->samples) {
		struct worker *worker = hashmap_find(&ledger->workers, cell->key.tid);
		const struct site *site = site_of(turn, cell);

		if (!worker || worker->delay <= 0 || site_spins(site) ||
		    !site_may_hold(ledger, site, &ledger->locks.items[worker->last_lock]))
			continue;

		double made_up = fmin(worker->delay, cell_time(ledger, cell) * (ledger->cpus - 1));
		double idle = fmin(made_up, turn->idle);

		worker->delay -= made_up;
		ledger_account(ledger, CAUSE_LOCK, worker->last_lock)->asleep += idle;
		turn->idle -= idle;
	}
}

/* The surer a cause is to have kept a CPU idle, the earlier it takes its part. */
static void account_for_step(struct turn *turn)
{
	/* For so long no thread at all was running. */
	double stalled =
		fmax(turn->ledger->step_length - turn->step->running, 0) * turn->ledger->cpus;

	take_spinning(turn);
	name_lock_holders(turn);
	meet_demand(turn, CAUSE_LOCK);
	meet_demand(turn, CAUSE_KERNEL);
	set_brief_sleeps_aside(turn);
	give_to_queueing(turn);
	meet_demand(turn, CAUSE_UNSEEN_SLEEP);
	give_to_sleepers(turn, CAUSE_IO, fmax(stalled, total_demand(turn, CAUSE_IO)));
	note_lock_delays(turn);
	give_to_catching_up(turn);
	give_to_turn_taking(turn);
	give_the_rest(turn, stalled);
}

/* The sleeps that were too brief to be seen, and that no lock explains. */
struct brief_sleeps {
	double time;
	double beside_user_code; /* the time, weighed by how much of its step was in user mode */
	tally_map runners;	 /* by site */
};

static void add_brief_sleeps(const struct turn *turn, struct brief_sleeps *brief)
{
	double in_user_mode = fmin(part_of(turn->step->sampled, turn->step->running), 1);

	brief->time += turn->brief_sleeps;
	brief->beside_user_code += turn->brief_sleeps * in_user_mode;
	vec_each (cell, &turn->samples)
		if (!site_spins(site_of(turn, cell)))
			tally_add(&brief->runners, cell->key.site,
				  turn->brief_sleeps * part_of(cell->amount, turn->step->sampled));
}

/* They were in the system calls that took the time in the kernel, if there was such time. */
static void give_to_calls(struct ledger *ledger, const struct brief_sleeps *brief)
{
	double total = 0, time = brief->time;

	vec_each (site, &ledger->sites)
		total += site_spins(site) ? 0 : site->system_time;
	if (total <= 0 || brief->beside_user_code > MOSTLY_USER * time) {
		struct account *unseen = ledger_account(ledger, CAUSE_UNSEEN_SLEEP, 0);

		unseen->asleep += time;
		vec_each (runner, &brief->runners)
			tally_add(&unseen->functions, runner->key, runner->time);
		return;
	}
	vec_each (site, &ledger->sites) {
		struct account *account = ledger_account_of_call(ledger, site);
		double part = site_spins(site) ? 0 : time * part_of(site->system_time, total);

		account->asleep += part;
		tally_add(&account->calls, site - ledger->sites.items, part);
	}
}

void account_for_waiting(struct ledger *ledger)
{
	double whole = ledger->cpus * (double)(ledger->end - ledger->start);
	double true_idle = fmax(whole - ledger->user_time - ledger->system_time, 0);
	double idle[MAX_STEPS] = {}, seen_idle = 0, busiest = 0;
	struct brief_sleeps brief = {};

	for (u32 i = 0; i < ledger->step_count; i++) {
		idle[i] = fmax(ledger->cpus * ledger->step_length - ledger->steps[i].running, 0);
		seen_idle += idle[i];
	}
	for (u32 i = 0; seen_idle > true_idle && i < ledger->step_count; i++)
		idle[i] *= true_idle / seen_idle;
	/* Threads that were switched in and got no CPU time lost it to interrupts or a hypervisor.
	 */
	ledger_account(ledger, CAUSE_NO_CPU, 0)->asleep += fmax(true_idle - seen_idle, 0);
	take_off_disturbance(ledger, idle);

	vec_each (worker, &ledger->workers)
		busiest = fmax(busiest, worker->running);
	for (u32 i = 0; i < ledger->step_count; i++) {
		struct turn turn = { .ledger = ledger,
				     .step = &ledger->steps[i],
				     .number = i,
				     .samples = cells_of_step(&ledger->samples, i),
				     .sleeps = cells_of_step(&ledger->sleeps, i),
				     .busiest_worker = busiest,
				     .idle = idle[i] };

		account_for_step(&turn);
		add_brief_sleeps(&turn, &brief);
	}
	give_to_calls(ledger, &brief);
	hashmap_free(&brief.runners);
}
