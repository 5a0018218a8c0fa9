// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/preload/gaps.h"

#include "os/procfs.h"
#include "tracer/preload/mailbox.h"
#include "tracer/preload/program.h"
#include "util/clock.h"

enum {
	/* Listing the processes may take one part in this many of a CPU. */
	LISTING_SHARE = 400,
	/* Fewer can be samples still on their way, or the dynamic loader's time. */
	MIN_MISSED_TICKS = 5,
	MAX_NAMES = 8
};

#define LOOK_INTERVAL (40 * MILLISECOND)
#define MAX_LISTING_INTERVAL (2 * SECOND)
#define ADVICE "With perf events it could be (see `memc2c doctor`)."

void gaps_note_sample(struct gaps *gaps, u32 pid, u64 period)
{
	hashmap_get(&gaps->accounts, pid)->known_time += period;
	gaps->sampled_time += period;
}

void gaps_note_reason(struct gaps *gaps, u32 pid, enum unobserved_reason reason)
{
	hashmap_get(&gaps->accounts, pid)->reason = reason < REASON_COUNT ? reason : REASON_UNKNOWN;
}

static const char *explain(const struct process_account *account)
{
	static const char *const reasons[REASON_COUNT] = {
		[REASON_SECCOMP] =
			"it has a seccomp filter of its own, which could kill it for a sample",
		[REASON_DEBUGGER] = "a debugger has it",
		[REASON_SIGNAL_TAKEN] = "it takes the signal that sampling needs",
		[REASON_NO_TIMER] = "it could not be given a timer (see `ulimit -i`)",
	};
	AUTO_FREE char *program = format("/proc/%u/exe", account->key);

	if (account->reason)
		return reasons[account->reason];
	if (count_seccomp_filters(account->key, account->key) >
	    count_seccomp_filters(getpid(), own_tid()))
		return reasons[REASON_SECCOMP];
	return obstacle_to_preloading(program)
		       ?: "it lost LD_PRELOAD, runs as another user or in another namespace, or starts threads without the C library";
}

static void name_process(struct gaps *gaps, struct process_account *account, struct sink *out)
{
	struct thread_stat stat;

	if (!read_thread_stat(account->key, account->key, &stat))
		return;
	account->named = true;
	gaps->names_given++;
	if (gaps->names_given > MAX_NAMES + 1)
		return;

	AUTO_FREE char *note = format("Process %u (%s) was not profiled: %s. " ADVICE, account->key,
				      stat.name, explain(account));

	sink_fact(out, "blind_spot",
		  gaps->names_given > MAX_NAMES ? "Further processes were not profiled either."
						: note,
		  0);
}

static void review(struct gaps *gaps, struct process_account *account, struct sink *out)
{
	u64 user_time = clock_read(user_time_clock(account->key, false));
	u64 missed = user_time - MIN(user_time, account->known_time);
	/* Each running thread can be a tick or two ahead of its samples. */
	u64 slack = (MIN_MISSED_TICKS + 2 * gaps->scope.cpus.count) * gaps->tick;

	if (!account->named && missed > MAX(slack, account->known_time / 10))
		name_process(gaps, account, out);
	if (account->named && missed > account->missed_time) {
		gaps->named_time += missed - account->missed_time;
		account->missed_time = missed;
	}
}

/* Opens an account for each process there is, and closes those of the ones that are gone. */
static void list_accounts(struct gaps *gaps)
{
	AUTO_VEC u32_vec pids = {};

	scope_processes(&gaps->scope, &pids);
	vec_each (pid, &pids)
		hashmap_get(&gaps->accounts, *pid);
	hashmap_remove_if(&gaps->accounts, account, !process_cpu_time(account->key));
}

void gaps_start(struct gaps *gaps)
{
	list_accounts(gaps);
	vec_each (account, &gaps->accounts)
		account->known_time = clock_read(user_time_clock(account->key, false));
	gaps->next_look = now() + LOOK_INTERVAL;
}

void gaps_look(struct gaps *gaps, struct sink *out)
{
	u64 time = now();

	if (!gaps->next_look || time < gaps->next_look)
		return;
	gaps->next_look = time + LOOK_INTERVAL;
	if (time >= gaps->next_listing) {
		u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

		list_accounts(gaps);
		busy = clock_read(CLOCK_THREAD_CPUTIME_ID) - busy;
		gaps->next_listing = time + MIN(LISTING_SHARE * busy, MAX_LISTING_INTERVAL);
	}
	vec_each (account, &gaps->accounts)
		review(gaps, account, out);
}

void gaps_conclude(struct gaps *gaps, const struct program_end *end, struct sink *out)
{
	u64 user_time = nanoseconds_of(end->usage.ru_utime);
	u64 missed = user_time - MIN(user_time, gaps->sampled_time + gaps->named_time);

	/* This user time is exact but for its split from system time, and ticks only estimate it.
	 */
	if (gaps->names_given || missed < MAX(user_time / 5, 5 * MIN_MISSED_TICKS * gaps->tick))
		return;

	AUTO_FREE char *note = format(
		"About %.0f%% of the user time was not profiled: it was spent in processes that ended too soon, or could not load the sampling library. " ADVICE,
		100.0 * (double)missed / (double)user_time);

	sink_fact(out, "blind_spot", note, 0);
}

void gaps_free(struct gaps *gaps)
{
	hashmap_free(&gaps->accounts);
}
