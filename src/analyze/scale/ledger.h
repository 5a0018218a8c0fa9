// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The working state while a run's time is accounted for. With N CPUs and a wall time T:
 *
 *     N x T = useful work + extra CPU time + spinning + idle
 *
 * Times are nanoseconds. Tables refer to each other by index.
 */
#pragma once

#include "analyze/findings/analysis.h"
#include "analyze/sleep/sites.h"

#define NO_INDEX UINT32_MAX
#define PAGE_FAULTS "page faults" /* stands among the system calls */

/* A sample counts for the innermost function that is not of the C or C++ library. */
struct function {
	const char *key; /* its symbol, in the report's strings */
	double time;	 /* in user mode, and not spinning */
	u32 hottest_site;
	u32 samples;
	u32 overlaps; /* samples that closely followed one of another thread */
	u32 last_tid;
	u64 last_time;
	bool keeps_others_waking; /* and going back to sleep, while it runs alone */
	bool is_shared_out;	  /* among several threads, at the same time or not */
	bool is_run_in_turns;	  /* they run it one at a time, and keep each other waiting */
	u32 guard;		  /* the lock at which they do so, or NO_INDEX if none was seen */
};

enum site_kind {
	SITE_WORK,
	SITE_AFTER_CALL, /* work, and a sign of time in the kernel */
	SITE_SPIN,
	SITE_KERNEL,
	SITE_SLEEP
};

/* An instruction with its callers, at which threads were sampled or slept. */
struct site {
	struct site_key {
		u64 ip;
		u32 mapping, stack;
		u32 finding; /* whose line it touched, or NO_INDEX */
		u16 origin, activity;
	} key;
	enum site_kind kind;
	enum wait_kind wait; /* of a spin or a sleep; else WAIT_LOCK in a lock's own code */
	bool yields;

	u32 function;
	struct code_address place;	/* in that function */
	u32_vec callers;		/* the functions further out */
	VEC(struct code_address) calls; /* the nearest places further out */
	const char *via;		/* the library function that `function` called, or empty */
	const char *call;		/* the system call, as far as is known, or empty */
	const char *kernel_function;

	u64 address; /* of what a spin watches or a sleep waits on, or 0 */
	const char *object;
	u32 lock; /* that it waits for or works on, or NO_INDEX */

	double weight;
	double brief_sleeps; /* how many were caught here */
	double user_time, system_time;
};

/* What one thread did at one site in one step. */
struct cell {
	struct {
		u32 step, site, tid; /* the site is NO_INDEX for a sleep that was not seen */
	} key;
	double amount; /* the samples' weight, or the time asleep */
};

typedef HASHMAP(struct cell) cell_map;

struct step {
	double running; /* CPU time, by the best source that there is */
	double switched_in, clocked, sampled;
	double queued;
	double brief_sleeps; /* at no known site */
	u32 threads;	     /* that ran */
	u32 probes;
	u32 sleeps; /* that began in it */
};

struct worker {
	u32 key; /* tid */
	double running;
	float steps[MAX_STEPS]; /* its time on a CPU in each */
	double delay;		/* at locks, which it has yet to make up for */
	u32 last_lock;		/* that delayed it */
};

struct tally {
	u64 key; /* the index of a site, or a tid */
	double time;
};

typedef HASHMAP(struct tally) tally_map;

/* A loss in the making. */
struct account {
	struct {
		u32 cause, subject; /* a finding, a lock, or 0 */
	} key;
	double asleep, spinning, working;
	double below, above; /* how far the truth may lie from their sum, noise aside */
	tally_map functions, waits, calls; /* by site */
	tally_map waiters;
	double held;
	double holder_weight; /* what the holder alone must have added to `functions` */
};

struct lock {
	const char *name; /* may be empty */
	u32_vec sites;	  /* that wait for it */
	u32_vec holders;
	tally_map holding; /* by site: the samples of a thread that was known to hold it */
	u32 finding;	   /* or NO_INDEX */
	double waited;
};

/* What the run on one CPU took, for as much work as the recorded run did. */
struct baseline_times {
	double user, system; /* without spinning */
	double noise;	     /* their relative error */
};

struct ledger {
	struct analysis *analysis;
	const struct recording *recording;
	struct scaling *result;

	u64 start, end;
	bool sees_whole_run; /* so the kernel's totals for the program apply */
	bool has_switches;
	double cpus, step_length;
	u32 step_count;
	struct step steps[MAX_STEPS];

	HASHMAP(struct function) functions;
	HASHMAP(struct site) sites;
	cell_map samples, sleeps; /* sorted by step once they are complete */
	HASHMAP(struct worker) workers;
	VEC(struct lock) locks;
	HASHMAP(struct account) accounts;

	double user_time, system_time;
	double user_spinning, system_spinning;
	double brief_sleep_time; /* seen or not */
	struct baseline_times baseline;
};

struct account *ledger_account(struct ledger *ledger, enum loss_cause cause, u32 subject);
/* For time in the kernel: that of the lock which the site works on, or else the kernel's own. */
struct account *ledger_account_of_call(struct ledger *ledger, const struct site *site);
u32 ledger_step(const struct ledger *ledger, u64 time);
/* Calls `add` with the part of `amount` that falls in each step between the two times. */
void ledger_spread(struct ledger *ledger, u64 start, u64 end, double amount,
		   void (*add)(struct ledger *ledger, u32 step, double part, const void *context),
		   const void *context);
/* The CPU time that the cell of samples stands for. */
double cell_time(const struct ledger *ledger, const struct cell *cell);
bool runs_in_parallel(const struct function *function);
void ledger_free(struct ledger *ledger);

static inline double account_time(const struct account *account)
{
	return account->asleep + account->spinning + account->working;
}

static inline void tally_add(tally_map *tallies, u64 key, double time)
{
	if (time > 0)
		hashmap_get(tallies, key)->time += time;
}

static inline bool site_spins(const struct site *site)
{
	return site->kind == SITE_SPIN || site->yields;
}

/* 0 if there is no whole. */
static inline double part_of(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}
