// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/disturbance.h"

/* Without perf events a probe stops its threads, and we cannot look at them meanwhile. */
static double take_off_stops(struct ledger *ledger, double *idle)
{
	double delay = (double)recording_number(ledger->recording, "probe_delay");
	double each = part_of(delay, ledger->analysis->profile.probes), taken = 0;
	double unseen[MAX_STEPS] = { 0 };

	vec_each (cell, &ledger->sleeps)
		if (cell->key.site == NO_INDEX)
			unseen[cell->key.step] += cell->amount;
	for (u32 i = 0; i < ledger->step_count; i++) {
		bool follows_probe = i && ledger->steps[i - 1].probes;
		bool precedes_probe = i + 1 < ledger->step_count && ledger->steps[i + 1].probes;

		if (!ledger->steps[i].probes && !follows_probe && !precedes_probe)
			continue;

		double time = fmin(fmax(each * ledger->steps[i].probes, unseen[i]), idle[i]);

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
