// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/sleeps.h"

#include "analyze/findings/notes.h"
#include "analyze/profile/replay.h"
#include "analyze/sleep/locks.h"
#include "analyze/sleep/sites.h"
#include "input/relay.h"
#include "util/clock.h"

enum {
	ENOUGH_SAMPLES = 8,    /* to speak for all of a thread's short sleeps */
	MAX_STRETCH = 4,       /* of the time that fewer samples stand for */
	MAIN_WAKER_PARTS = 10, /* a main waker ended at least one such part of a thread's sleep */
};

static void add_sleep_time(struct sleep_group *group, u32 tid, double time)
{
	if (time < 1)
		return;
	group->sleep.time += time;
	hashmap_get(&group->sleep.threads, tid)->time += time;
}

/* The sleeps that were measured keep their times, and the sampled ones share what is left. */
static void share_out(struct sleep_sites *sites, struct thread_life *thread)
{
	struct sleep_group *groups = sites->groups.items;
	double total = (double)(thread->time[STATE_ASLEEP] + thread->time[STATE_BLOCKED]);
	double exact = 0, sampled = 0, blocked = 0;

	vec_each (site, &thread->sites) {
		exact += site->exact;
		sampled += site->sampled;
	}

	double exact_scale = exact > total ? total / exact : 1;
	double left = MAX(total - exact, 0.0), shared = left;

	if (thread->samples < ENOUGH_SAMPLES || sampled <= 0)
		shared = MIN(left, MAX_STRETCH * sampled);
	add_sleep_time(&groups[0], thread->key, left - shared);
	vec_each (site, &thread->sites) {
		const struct grouped_site *grouped = hashmap_find(&sites->sites, site->key);
		double time = site->exact * exact_scale;

		if (sampled > 0)
			time += shared * site->sampled / sampled;
		add_sleep_time(&groups[grouped ? grouped->group : 0], thread->key, time);
		if (grouped && grouped->blocked)
			blocked += time;
		if (grouped && grouped->holder)
			hashmap_get(&groups[grouped->group].sleep.holders, grouped->holder)->time +=
				time;
	}
	move_time(thread, STATE_ASLEEP, STATE_BLOCKED, whole_time(blocked));
}

static void add_main_wakers(struct sleep_sites *sites, const struct thread_life *thread)
{
	vec_each (waker, &thread->wakers) {
		const struct grouped_site *grouped = hashmap_find(&sites->sites, waker->key.site);

		if (!grouped)
			continue;

		struct sleep *sleep = &sites->groups.items[grouped->group].sleep;
		const struct sleeper *sleeper = hashmap_find(&sleep->threads, thread->key);

		if (sleeper && (double)waker->time >= sleeper->time / MAIN_WAKER_PARTS)
			u32_vec_add(&sleep->main_wakers, waker->key.tid);
	}
}

/* Where a lock did not say who held it, whoever woke the waiter has just released it. */
static void take_wakers_for_holders(struct sleep_sites *sites, const struct thread_life *thread)
{
	vec_each (waker, &thread->wakers) {
		const struct grouped_site *grouped = hashmap_find(&sites->sites, waker->key.site);
		u32 tid = waker->key.tid;

		if (!grouped || grouped->holder || !tid || tid == EXITING_WAKER)
			continue;

		struct sleep *sleep = &sites->groups.items[grouped->group].sleep;

		if (sleep->kind == WAIT_LOCK)
			hashmap_get(&sleep->holders, tid)->time += (double)waker->time;
	}
}

static struct thread_times times_of(struct sleep_report *report, struct thread_life *thread)
{
	struct thread_times times = {
		.tid = thread->key,
		.pid = hashmap_get(&report->all_threads, thread->key)->pid,
		.lifetime = lifetime(thread),
		.switches = thread->switches,
		.preemptions = thread->preemptions,
		.migrations = thread->migrations,
		.node_migrations = thread->node_migrations,
		.delays = thread->delays,
		.mean_delay = thread->delay_time / MAX(thread->delays, 1),
		.p99_delay = delay_percentile(thread, 0.99),
		.worst_delay = thread->worst_delay,
	};

	memcpy(times.time, thread->time, sizeof(times.time));
	vec_each (waker, &thread->wakers) {
		struct wakeups *sum = hashmap_get(&times.wakers, waker->key.tid);

		sum->count += waker->count;
		sum->time += waker->time;
	}
	return times;
}

static void name_threads(struct sleep_report *report, const struct states *states)
{
	AUTO_HASHMAP thread_map tasks = {};

	vec_each (task, &states->recording.tasks) {
		const char *name = task->name;

		if (task->change == TASK_START && !is_set(name))
			name = hashmap_get(&tasks, task->parent_tid)->name;

		struct report_thread *own = hashmap_get(&tasks, task->tid);

		own->pid = task->pid;
		if (is_set(name))
			own->name = name;
	}
	vec_each (thread, &states->threads) {
		struct report_thread named = *hashmap_get(&tasks, thread->key);

		named.name = pool_take(&report->strings, text_printable(named.name ?: "thread"));
		*hashmap_get(&report->all_threads, thread->key) = named;
	}
}

static const char *source_of(const struct states *states)
{
	const char *stated = recording_text(&states->recording, "sched_source");

	if (*stated)
		return stated;
	if (states->saw_delays)
		return "sched_stat";
	return states->saw_wakeups ? "sched_switch" : "switch-records";
}

static void explain_source(struct sleep_report *report, const struct states *states)
{
	u64 lost = 0;

	report->source = pool_take(&report->strings, text_printable(source_of(states)));
	report->has_delays = !equal(report->source, "proc");
	if (equal(report->source, "sched_switch"))
		vec_push(&report->notes, { .kind = NOTE_NO_IO_STATE });
	else if (equal(report->source, "switch-records"))
		vec_push(&report->notes, { .kind = NOTE_NO_WAKEUPS });
	else if (!report->has_delays)
		vec_push(&report->notes, { .kind = NOTE_FROM_PROC });
	vec_each (loss, &states->recording.losses)
		lost += loss->count;
	note_damage(&states->recording, lost, &report->strings, &report->notes);
}

static int by_time(const void *a, const void *b)
{
	const struct sleep_group *x = a, *y = b;

	return COMPARE(y->sleep.time, x->sleep.time) ?: strcmp(x->key, y->key);
}

static int by_tid(const void *a, const void *b)
{
	const struct thread_times *x = a, *y = b;

	return COMPARE(x->tid, y->tid);
}

/* Moves the sleeps that took any time into the report, and frees the rest. */
static void take_sleeps(struct sleep_report *report, struct sleep_sites *sites)
{
	report->has_stacks = sites->groups.count > 1;
	hashmap_sort(&sites->groups, by_time);
	vec_each (group, &sites->groups) {
		report->sleep_time += group->sleep.time;
		if (group->sleep.time > 0)
			vec_push(&report->sleeps, group->sleep);
		else
			sleep_free(&group->sleep);
	}
	hashmap_free(&sites->groups);
	hashmap_free(&sites->sites);
}

/* In place, since there can be millions. */
static void take_stays(struct sleep_report *report, struct states *states,
		       const struct thread_filter *filter)
{
	size_t kept = 0;

	report->stays = states->stays;
	states->stays = (stay_vec){};
	if (thread_filter_is_empty(filter))
		return;
	vec_each (stay, &report->stays)
		if (thread_filter_passes(filter, &report->all_threads, stay->tid))
			report->stays.items[kept++] = *stay;
	report->stays.count = kept;
}

void analyze_sleep_rows(struct sleep_report *report, struct states *states, struct modules *modules,
			const struct sleep_options *options)
{
	struct recording *recording = &states->recording;
	struct sleep_sites sites;

	states_finish(states);
	recording_sort(recording);
	*report = (struct sleep_report){ .start = states->first_time,
					 .duration = states->last_time - states->first_time };
	report->command = shown_command(recording, options->with_arguments, &report->strings);
	name_threads(report, states);
	group_sleep_sites(&sites, recording, modules, &report->strings);
	vec_each (thread, &states->threads) {
		if (!thread_filter_passes(&options->threads, &report->all_threads, thread->key))
			continue;
		share_out(&sites, thread);
		add_main_wakers(&sites, thread);
		take_wakers_for_holders(&sites, thread);
		vec_push(&report->threads, times_of(report, thread));
	}
	vec_sort(&report->threads, by_tid);
	take_sleeps(report, &sites);
	sum_locks(report);
	take_stays(report, states, &options->threads);
	explain_source(report, states);
}

bool analyze_sleep_file(struct sleep_report *report, const char *path,
			const struct sleep_options *options, struct error *error)
{
	CLEANUP(input_close) struct input input = { .fd = -1 };
	CLEANUP(modules_free) struct modules modules = {};
	CLEANUP(states_free) struct states states;

	states_init(&states, options->timeline);
	if (!input_open(&input, path, error) || !read_in_parallel(&input, &states.sink, error))
		return false;
	if (!states.threads.count && !recording_fact(&states.recording, "sched_source"))
		return fail(error,
			    "%s holds no scheduler events; record with `memc2c sched record`",
			    input.name);
	analyze_sleep_rows(report, &states, &modules, options);
	return true;
}
