// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/disturbance.h"

/* A probe's delay is that of arming it. Its traps and its end take up to so many times as long. */
#define PROBE_STRETCH 4.0

/* Without perf events a probe stops its threads, and we cannot look at them meanwhile. */
static double take_off_stops(struct ledger *ledger, double *idle)
{
	double delay = (double)recording_number(ledger->recording, "probe_delay");
	double each = part_of(delay, ledger->analysis->profile.probes);
	double unseen[MAX_STEPS] = {}, all_unseen = 0, taken = 0;

	vec_each (cell, &ledger->sleeps)
		if (cell->key.site == NO_INDEX)
			unseen[cell->key.step] += cell->amount;
	for (u32 i = 0; i < ledger->step_count; i++) {
		unseen[i] += ledger->steps[i].brief_sleeps;
		all_unseen += unseen[i];
	}

	double ours = fmin(part_of(PROBE_STRETCH * delay, all_unseen), 1);

	vec_each (cell, &ledger->sleeps)
		if (cell->key.site == NO_INDEX)
			cell->amount *= 1 - ours;
	for (u32 i = 0; i < ledger->step_count; i++) {
		double time = fmin(fmax(each * ledger->steps[i].probes, ours * unseen[i]), idle[i]);

		ledger->steps[i].brief_sleeps *= 1 - ours;
		idle[i] -= time;
		taken += time;
	}
	return taken;
}

/* Our own work delays the program only where it keeps a thread waiting for a CPU. */
static double take_off_own_work(struct ledger *ledger, double *idle)
{
	double own = (double)recording_number(ledger->recording, "own_time"), queued = 0;

	own *= part_of((double)(ledger->end - ledger->start),
		       (double)(ledger->analysis->profile.end - ledger->analysis->profile.start));
	for (u32 i = 0; i < ledger->step_count; i++)
		queued += fmin(ledger->steps[i].queued, idle[i]);
	for (u32 i = 0; i < ledger->step_count; i++) {
		double time =
			fmin(ledger->steps[i].queued, idle[i]) * fmin(part_of(own, queued), 1);

		ledger->steps[i].queued -= time;
		idle[i] -= time;
	}
	return fmin(own, queued);
}

void take_off_disturbance(struct ledger *ledger, double idle[MAX_STEPS])
{
	const char *backend = recording_text(ledger->recording, "backend");
	u64 length = ledger->end - ledger->start;
	double time = take_off_own_work(ledger, idle);

	if (equal(backend, "preload") || equal(backend, "ptrace"))
		time += take_off_stops(ledger, idle);
	ledger->result->disturbance = MIN(whole_time(time / ledger->cpus), length);
	ledger->result->wall_time = length - ledger->result->disturbance;
}
