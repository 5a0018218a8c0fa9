// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/scale/gather.h"

#include "analyze/profile/replay.h"
#include "analyze/scale/code.h"
#include "analyze/scale/locks.h"
#include "analyze/sleep/spans.h"

#include <linux/perf_event.h>

enum {
	CLOSE_PERIODS =
		2, /* samples so many periods apart show that two threads ran side by side */
	/* A return from the kernel draws few samples, but not fewer than one part in so many. */
	MAX_CALL_STRETCH = 200,
	/* Going to sleep and being woken take at most so many times as long as a brief sleep. */
	MAX_SLEEP_STRETCH = 10
};

struct finding_line {
	u64 key; /* its address */
	u32 finding;
};

/* One thread kept another waiting for a lock. */
struct hold {
	u32 tid, lock;
	u64 start, end;
};

typedef VEC(struct hold) hold_vec;

struct sample_reader {
	struct ledger *ledger;
	const hold_vec *holds; /* by thread and start */
	struct replay replay;
	HASHMAP(struct finding_line) lines;
};

static bool is_kernel_clock(const struct profile *profile, const struct sample *sample)
{
	const struct event_row *event = profile_event(profile, sample->event);

	return is_kernel_address(sample->ip) && event && event->type == PERF_TYPE_SOFTWARE &&
	       event->config == PERF_COUNT_SW_CPU_CLOCK;
}

/* 0 for a sample that says nothing of where the time goes. */
static double weight_of(const struct profile *profile, const struct sample *sample)
{
	if (sample->origin == ORIGIN_EVENT)
		return is_kernel_clock(profile, sample) ? (double)sample->period : 0;
	if (profile->by_latency)
		return sample->origin == ORIGIN_HARDWARE;
	return sample->origin == ORIGIN_TIMER ? (double)sample->period : 0;
}

static void note_thread(struct function *function, const struct sample *sample)
{
	u64 close = CLOSE_PERIODS * MAX(sample->period, MILLISECOND);

	function->overlaps += function->samples && function->last_tid != sample->tid &&
			      distance(sample->time, function->last_time) <= close;
	function->samples++;
	function->last_tid = sample->tid;
	function->last_time = sample->time;
}

static int by_thread_and_start(const void *a, const void *b)
{
	const struct hold *x = a, *y = b;

	return COMPARE(x->tid, y->tid) ?: COMPARE(x->start, y->start);
}

static void note_hold(const struct sample_reader *reader, const struct sample *sample, u32 site)
{
	const struct hold moment = { .tid = sample->tid, .start = sample->time };
	size_t earlier =
		vec_partition_point(reader->holds, hold, by_thread_and_start(hold, &moment) <= 0);
	const struct hold *hold = earlier ? &reader->holds->items[earlier - 1] : nullptr;

	if (hold && hold->tid == sample->tid && sample->time <= hold->end)
		tally_add(&reader->ledger->locks.items[hold->lock].holding, site, 1);
}

static void take_sample(struct sample_reader *reader, const struct sample *sample)
{
	struct ledger *ledger = reader->ledger;
	const struct profile *profile = &ledger->analysis->profile;
	double weight = weight_of(profile, sample);

	if ((weight <= 0 && !sample->probe) || sample->time < ledger->start ||
	    sample->time > ledger->end)
		return;

	const struct process *process = replay_process(&reader->replay, sample->time, sample->pid);
	const struct finding_line *line =
		hashmap_find(&reader->lines, sample->address & -(u64)profile->line_size);

	/* A probe's hit takes no time, but shows a user of the line that never stalls on it. */
	if (sample->probe) {
		if (line)
			site_of_sample(ledger, process, sample, line->finding);
		return;
	}

	u32 index = site_of_sample(ledger, process, sample, line ? line->finding : NO_INDEX);
	struct site *site = &ledger->sites.items[index];
	u32 step = ledger_step(ledger, sample->time);

	site->weight += weight;
	hashmap_get(&ledger->samples, { step, index, sample->tid })->amount += weight;
	if (sample->origin == ORIGIN_TIMER)
		ledger->steps[step].sampled += weight;
	if (site->kind == SITE_KERNEL || site_spins(site))
		return;
	note_thread(&ledger->functions.items[site->function], sample);
	note_hold(reader, sample, index);
}

static void take_samples(void *context, const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_sample(context, &samples[i]);
}

static void gather_samples(struct ledger *ledger, struct loader *loader, const hold_vec *holds)
{
	struct sample_reader reader = { .ledger = ledger,
					.holds = holds,
					.replay.recording = ledger->recording };
	const struct report *report = ledger->analysis->report;

	vec_each (finding, &report->findings)
		vec_each (line, &finding->lines)
			hashmap_get(&reader.lines, line->address)->finding =
				finding - report->findings.items;
	loader_each_sample(loader, take_samples, &reader);
	replay_free(&reader.replay);
	hashmap_free(&reader.lines);
}

struct known_sleep {
	u32 key; /* the id of its row */
	u32 site;
	u32 holder; /* of its lock, or 0 */
};

struct span_reader {
	struct span_listener listener;
	struct ledger *ledger;
	HASHMAP(struct known_sleep) sleeps;
	hold_vec *holds;
};

static void add_running(struct ledger *ledger, u32 step, double time, const void *context)
{
	const struct span *span = context;
	struct worker *worker = hashmap_get(&ledger->workers, span->tid);

	ledger->steps[step].threads += worker->steps[step] <= 0;
	ledger->steps[step].switched_in += time;
	worker->steps[step] += (float)time;
	worker->running += time;
}

static void add_queued(struct ledger *ledger, u32 step, double time,
		       [[maybe_unused]] const void *context)
{
	ledger->steps[step].queued += time;
}

static void add_brief_sleep(struct ledger *ledger, u32 step, double time,
			    [[maybe_unused]] const void *context)
{
	ledger->steps[step].brief_sleeps += time;
}

static void add_sleep(struct ledger *ledger, u32 step, double time, const void *context)
{
	const struct cell *cell = context;

	hashmap_get(&ledger->sleeps, { step, cell->key.site, cell->key.tid })->amount += time;
}

static void take_span(struct span_listener *listener, const struct span *span)
{
	struct span_reader *reader = CONTAINER_OF(listener, struct span_reader, listener);
	const struct known_sleep *sleep = hashmap_find(&reader->sleeps, span->site);
	const struct cell cell = { .key = { .site = sleep ? sleep->site : NO_INDEX,
					    .tid = span->tid } };

	if (span->state == STATE_RUNNING)
		ledger_spread(reader->ledger, span->start, span->end, span->time, add_running,
			      span);
	else if (span->state == STATE_WAITING)
		ledger_spread(reader->ledger, span->start, span->end, span->time, add_queued,
			      nullptr);
	else if (!sleep && span->is_brief)
		ledger_spread(reader->ledger, span->start, span->end, span->time, add_brief_sleep,
			      nullptr);
	else
		ledger_spread(reader->ledger, span->start, span->end, span->time, add_sleep, &cell);
	if (span->state == STATE_ASLEEP)
		reader->ledger->steps[ledger_step(reader->ledger, span->start)].sleeps++;
	if (span->is_brief)
		reader->ledger->brief_sleep_time += span->time;
	if (sleep && span->is_brief && span->was_seen)
		reader->ledger->sites.items[sleep->site].brief_sleeps++;
	if (sleep && sleep->holder && span->was_seen)
		vec_push(reader->holds,
			 { sleep->holder, reader->ledger->sites.items[sleep->site].lock,
			   span->start, span->end });
}

static void gather_sleeps(struct ledger *ledger, struct modules *modules, hold_vec *holds)
{
	struct span_reader reader = { .listener = { take_span }, .ledger = ledger, .holds = holds };
	CLEANUP(replay_free) struct replay replay = { .recording = ledger->recording };
	CLEANUP(sleep_sites_free) struct sleep_sites named;

	group_sleep_sites(&named, ledger->recording, modules, &ledger->analysis->report->strings);
	vec_each (row, &ledger->recording->sleep_sites) {
		const struct grouped_site *grouped = hashmap_get(&named.sites, row->id);
		const struct sleep *sleep = &named.groups.items[grouped->group].sleep;
		u32 site = site_of_sleep(ledger, replay_process(&replay, row->time, row->pid), row,
					 sleep);
		u32 holder = sleep->kind == WAIT_LOCK ? row->holder : 0;

		*hashmap_get(&reader.sleeps, row->id) =
			(struct known_sleep){ row->id, site, holder };
		if (holder)
			u32_vec_add(&lock_awaited_at(ledger, site)->holders, holder);
	}
	each_span(ledger->recording, &reader.listener);
	vec_sort(holds, by_thread_and_start);
	hashmap_free(&reader.sleeps);
}

static void add_clocked(struct ledger *ledger, u32 step, double time,
			[[maybe_unused]] const void *context)
{
	ledger->steps[step].clocked += time;
}

static void gather_steps(struct ledger *ledger)
{
	u32 last_probe = 0;

	vec_each (usage, &ledger->recording->usage)
		ledger_spread(ledger, usage->start, usage->time, (double)usage->cpu_time,
			      add_clocked, nullptr);
	vec_each (row, &ledger->recording->coverage) {
		if (row->probe != last_probe && row->armed >= ledger->start &&
		    row->armed <= ledger->end)
			ledger->steps[ledger_step(ledger, row->armed)].probes++;
		last_probe = row->probe;
	}
	/* The clocks miss brief processes, and the samples miss the time in the kernel. */
	for (struct step *step = ledger->steps; step < ledger->steps + ledger->step_count; step++)
		step->running = ledger->has_switches ? step->switched_in
						     : fmax(step->clocked, step->sampled);
}

static void find_cpu_time(struct ledger *ledger)
{
	double clocked = 0, sampled = 0, running = 0;

	for (u32 i = 0; i < ledger->step_count; i++) {
		clocked += ledger->steps[i].clocked;
		sampled += ledger->steps[i].sampled;
		running += ledger->steps[i].running;
	}
	if (!ledger->sees_whole_run) {
		double total = ledger->has_switches ? running : fmax(clocked, sampled);

		ledger->user_time =
			ledger->analysis->profile.by_latency ? total : fmin(sampled, total);
		ledger->system_time = total - ledger->user_time;
		return;
	}
	ledger->system_time = (double)recording_number(ledger->recording, "system_time");
	ledger->user_time = profile_whole_user_time(&ledger->analysis->profile);
}

static void give_sites_their_time(struct ledger *ledger)
{
	double weights[SITE_SLEEP + 1] = {};

	vec_each (site, &ledger->sites)
		weights[site->kind] += site->weight;

	enum site_kind witness = weights[SITE_KERNEL] > 0 ? SITE_KERNEL : SITE_AFTER_CALL;
	double stretch = fmin(part_of(ledger->system_time, weights[witness]), MAX_CALL_STRETCH);

	double time_per_weight =
		part_of(ledger->user_time,
			weights[SITE_WORK] + weights[SITE_AFTER_CALL] + weights[SITE_SPIN]);
	vec_each (site, &ledger->sites) {
		if (site->kind != SITE_KERNEL)
			site->user_time = site->weight * time_per_weight;
		if (site->kind == witness)
			site->system_time = site->weight * stretch;
	}
}

/* Where the samples miss time in the kernel, the sleeps that were caught there show the calls. */
static void give_sleeps_their_time(struct ledger *ledger)
{
	double left = ledger->system_time, caught = 0;

	vec_each (site, &ledger->sites) {
		left -= site->system_time;
		caught += site->brief_sleeps;
	}
	left = fmin(fmax(left, 0), MAX_SLEEP_STRETCH * ledger->brief_sleep_time);
	vec_each (site, &ledger->sites)
		site->system_time += left * part_of(site->brief_sleeps, caught);
}

static void sum_functions(struct ledger *ledger)
{
	vec_each (site, &ledger->sites) {
		struct function *function = &ledger->functions.items[site->function];

		if (site_spins(site)) {
			ledger->user_spinning += site->user_time;
			ledger->system_spinning += site->system_time;
			continue;
		}
		if (function->time <= 0 ||
		    site->user_time > ledger->sites.items[function->hottest_site].user_time)
			function->hottest_site = site - ledger->sites.items;
		function->time += site->user_time;
	}
}

static int by_step(const void *a, const void *b)
{
	const struct cell *x = a, *y = b;

	return COMPARE(x->key.step, y->key.step) ?: memcmp(&x->key, &y->key, sizeof(x->key));
}

void gather_run(struct ledger *ledger, struct loader *loader, struct modules *modules)
{
	AUTO_VEC hold_vec holds = {};

	if (ledger->has_switches)
		gather_sleeps(ledger, modules, &holds);
	gather_samples(ledger, loader, &holds);
	gather_steps(ledger);
	find_cpu_time(ledger);
	give_sites_their_time(ledger);
	give_sleeps_their_time(ledger);
	sum_functions(ledger);
	hashmap_sort(&ledger->samples, by_step);
	hashmap_sort(&ledger->sleeps, by_step);
}
