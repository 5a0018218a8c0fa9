// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/scaling.h"

#include "analyze/scale/extra.h"
#include "analyze/scale/gather.h"
#include "analyze/scale/locks.h"
#include "analyze/scale/losses.h"
#include "analyze/scale/runs.h"
#include "analyze/scale/timeline.h"
#include "analyze/scale/turns.h"
#include "analyze/scale/waiting.h"
#include "os/sysfs.h"

/* Long enough for a few samples of each thread, and for a few looks at those that sleep. */
#define SHORTEST_STEP (16 * MILLISECOND)
/* In a shorter run, starting the program and its threads is much of the time. */
#define SHORT_RUN (200 * MILLISECOND)
/* A thread with less of the busiest thread's time is no worker. */
#define WORKER_PART 0.05

static void choose_steps(struct ledger *ledger)
{
	const struct profile *profile = &ledger->analysis->profile;
	const struct selection *selection = profile->selection;
	u64 skipped = MAX(selection->from, recording_number(ledger->recording, "delay"));

	ledger->end = profile->end;
	if (selection->to)
		ledger->end = MIN(profile->start + selection->to, profile->end);
	ledger->start = MIN(profile->start + skipped, ledger->end);
	ledger->sees_whole_run = profile_sees_whole_run(profile);
	ledger->step_count = MAX(MIN((ledger->end - ledger->start) / SHORTEST_STEP, MAX_STEPS), 1);
	ledger->step_length = (double)(ledger->end - ledger->start) / ledger->step_count;
}

static u32 count_workers(const struct ledger *ledger)
{
	AUTO_HASHMAP tally_map threads = {};
	double busiest = 0, total = 0;
	u32 count = 0;

	vec_each (cell, &ledger->samples)
		tally_add(&threads, cell->key.tid, cell_time(ledger, cell));
	vec_each (thread, &threads)
		busiest = fmax(busiest, thread->time);
	vec_each (thread, &threads)
		count += thread->time >= WORKER_PART * busiest;
	total = ledger->user_time + ledger->system_time;
	/* Threads that stay in the kernel draw no samples. */
	return MAX(count,
		   (u32)fmin(ceil(total / (double)(ledger->end - ledger->start) - WORKER_PART),
			     MAX_CPUS));
}

/* Unless the user asked about them, CPUs for which the program has no thread are no loss. */
static void choose_cpus(struct ledger *ledger)
{
	const struct recording *recording = ledger->recording;
	u64 usable = recording_number(recording, "usable_cpus");
	u32 workers = count_workers(ledger);

	usable = MIN(usable ? usable : recording->cpus.count, MAX_CPUS);
	if (!recording->runs.count)
		usable = MIN(usable, workers);
	else if (workers && workers < usable)
		vec_push(&ledger->result->notes, { .kind = NOTE_FEW_WORKERS, .count = workers });
	ledger->result->cpus = MAX(usable, 1);
	ledger->cpus = ledger->result->cpus;
}

static void copy_totals(const struct ledger *ledger, struct scaling *result)
{
	result->user_time = whole_time(ledger->user_time);
	result->system_time = whole_time(ledger->system_time);
	result->user_spinning = whole_time(ledger->user_spinning);
	result->system_spinning = whole_time(ledger->system_spinning);
	if (result->runs.count && result->wall_time < SHORT_RUN)
		vec_push(&result->notes, { .kind = NOTE_SHORT_RUN, .time = result->wall_time });
}

void account_for_scaling(struct analysis *analysis, struct loader *loader, struct modules *modules)
{
	const struct recording *recording = &loader->recording;
	CLEANUP(ledger_free)
	struct ledger ledger = { .analysis = analysis,
				 .recording = recording,
				 .result = &analysis->report->scaling,
				 .has_switches = recording->switches.count > 0 };

	/* A perf.data file has neither, and so is not read again. */
	if (!recording_fact(recording, "backend") ||
	    (!recording->usage.count && !recording_fact(recording, "user_time")))
		return;
	choose_steps(&ledger);
	if (ledger.end == ledger.start)
		return;
	gather_run(&ledger, loader, modules);
	choose_cpus(&ledger);
	find_locks(&ledger);
	find_turn_taking(&ledger);
	account_for_waiting(&ledger);
	compare_runs(&ledger);
	if (ledger.result->basis == SCALING_MEASURED)
		measure_extra_time(&ledger);
	else
		estimate_extra_time(&ledger);
	list_losses(&ledger);
	list_hot_code(&ledger);
	draw_timeline(&ledger);
	copy_totals(&ledger, ledger.result);
}
