// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/sleeps.h"
#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/summary.h"
#include "analyze/profile/replay.h"
#include "format/stacks.h"
#include "input/relay.h"
#include "names/futex.h"
#include "util/clock.h"

#include <inttypes.h>

enum {
	ENOUGH_SAMPLES = 8
}; /* to speak for all of a thread's short sleeps */

struct named_site {
	u32 key;
	u32 sleep; /* its number in the report */
	bool blocked;
};

struct builder {
	struct sleep_report *report;
	struct names names;
	HASHMAP(struct named_site) sites;
};

static const char *printable(struct sleep_report *report, const char *bytes)
{
	return pool_take(&report->strings, text_printable(bytes ?: ""));
}

static const char *name_futex(struct builder *builder, const struct process *process,
			      const struct sleep_site *site)
{
	struct code_address frames[MAX_STACK_DEPTH];
	struct futex_query query = { .frames = frames,
				     .stack = site->stack,
				     .address = site->address,
				     .image = process_code_below(process, site->address) };
	const char *entered;

	for (const struct stack_frame *frame = names_stack(&builder->names, site->stack);
	     frame && query.frame_count < MAX_STACK_DEPTH;
	     frame = names_stack(&builder->names, frame->caller))
		frames[query.frame_count++] =
			(struct code_address){ process_mapping(process, frame->ip - 1), frame->ip };

	struct object object = { .datum = futex_find(&builder->names, &query, &entered) };

	object.start = object.datum.row.base;
	if (!object.datum.row.storage)
		return strstr(entered, "join") ? ""
					       : pool_format(&builder->report->strings,
							     "futex %#" PRIx64, site->address);
	AUTO_FREE char *name =
		object_name(&object, site->address, sizeof(u32), object_is_variable(&object));

	return printable(builder->report, name);
}

static void name_site(struct builder *builder, const struct process *process,
		      const struct sleep_site *site)
{
	struct sleep_report *report = builder->report;
	struct sleep named = { .object = site->address ? name_futex(builder, process, site) : "" };
	AUTO_FREE char *key = NULL;
	size_t length, depth = 0;
	FILE *out = checked(open_memstream(&key, &length));

	fputs(named.object, out);
	for (const struct stack_frame *frame = names_stack(&builder->names, site->stack);
	     frame && depth++ <= MAX_STACK_DEPTH;
	     frame = names_stack(&builder->names, frame->caller)) {
		const struct mapping *mapping = process_mapping(process, frame->ip - 1);

		vec_each (code, names_code(&builder->names, mapping, frame->ip - 1)) {
			AUTO_FREE char *module =
				format("[%s]", mapping ? path_basename(mapping->path) : "unknown");
			bool runtime = mapping_is_runtime(mapping);
			const struct sleep_frame *added =
				vec_push(&named.frames,
					 { printable(report, !*code->function ? module
							     : runtime ? public_name(code->function)
								       : code->function),
					   printable(report, code->file), code->line,
					   code->in_library || runtime });

			fprintf(out, "\n%s:%u", added->function,
				added->in_library ? 0 : added->line);
		}
	}
	fclose(out);

	struct sleep *sleep =
		hashmap_get(&report->sleeps, named.key = pool_add(&report->strings, key));

	if (sleep->object)
		vec_free(&named.frames);
	else
		*sleep = named;
	hashmap_get(&sleep->sites, site->id);
	*hashmap_get(&builder->sites, site->id) =
		(struct named_site){ site->id, sleep - report->sleeps.items, site->blocked };
}

static void credit(struct sleep *sleep, u32 tid, double time)
{
	if (time < 1)
		return;
	sleep->time += time;
	hashmap_get(&sleep->threads, tid)->time += time;
}

/* The sleeps that were measured keep their times, and the sampled ones share what is left. */
static void share_out(struct builder *builder, struct thread_life *thread)
{
	struct sleep *sleeps = builder->report->sleeps.items;
	double total = (double)(thread->time[STATE_ASLEEP] + thread->time[STATE_BLOCKED]),
	       exact = 0, sampled = 0, blocked = 0;

	vec_each (site, &thread->sites) {
		exact += site->exact;
		sampled += site->sampled;
	}
	double left = MAX(total - exact, 0.0),
	       shared = thread->samples >= ENOUGH_SAMPLES && sampled > 0 ? left
									 : MIN(left, 4 * sampled);

	credit(&sleeps[0], thread->key, left - shared);
	vec_each (site, &thread->sites) {
		const struct named_site *named = hashmap_find(&builder->sites, site->key);
		double time = site->exact * (exact > total ? total / exact : 1) +
			      (sampled > 0 ? shared * site->sampled / sampled : 0);

		credit(&sleeps[named ? named->sleep : 0], thread->key, time);
		blocked += named && named->blocked ? time : 0;
	}
	u64 moved = MIN(whole_time(blocked), thread->time[STATE_ASLEEP]);

	thread->time[STATE_ASLEEP] -= moved;
	thread->time[STATE_BLOCKED] += moved;
}

static void name_threads(struct sleep_report *report)
{
	AUTO_HASHMAP HASHMAP(struct {
		u32 key;
		u32 pid;
		const char *name;
	}) known = { 0 };

	vec_each (task, &report->states.recording.tasks) {
		const char *name = task->change == TASK_START && !is_set(task->name)
					   ? hashmap_get(&known, task->parent_tid)->name
					   : task->name;
		__auto_type own = hashmap_get(&known, task->tid);

		own->pid = task->pid;
		own->name = is_set(name) ? name : own->name;
	}
	vec_each (thread, &report->states.threads) {
		thread->pid = hashmap_get(&known, thread->key)->pid;
		thread->name =
			printable(report, hashmap_get(&known, thread->key)->name ?: "thread");
	}
}

static bool is_wanted(const struct thread_life *thread, const struct sleep_options *options)
{
	bool named = !options->tids.count && !options->thread_names.count;

	vec_each (name, &options->thread_names)
		named |= equal(*name, thread->name);
	return (named || u32_vec_has(&options->tids, thread->key)) &&
	       (!options->pids.count || u32_vec_has(&options->pids, thread->pid));
}

static void explain_source(struct sleep_report *report)
{
	const struct states *states = &report->states;
	const char *stated = recording_text(&states->recording, "sched_source");
	u64 lost = 0;

	report->source = printable(report, *stated		 ? stated
					   : states->saw_delays	 ? "sched_stat"
					   : states->saw_wakeups ? "sched_switch"
								 : "switch-records");
	report->has_delays = !equal(report->source, "proc");
	if (equal(report->source, "sched_switch"))
		vec_push(
			&report->notes,
			"This source cannot tell I/O from other uninterruptible sleep: both count as blocked.");
	else if (equal(report->source, "switch-records"))
		vec_push(
			&report->notes,
			"This source shows no wake-ups, so the delays are those after a preemption only, and wakers are unknown. Blocked time, and waiting after a wake-up, are estimates from /proc. Record as root for more.");
	else if (!report->has_delays)
		vec_push(
			&report->notes,
			"Perf events were not used, so all times are estimates from looks at /proc, and the briefest threads are missed. Delays, migrations and wakers are unknown.");
	vec_each (loss, &states->recording.losses)
		lost += loss->count;
	note_damage(&states->recording, lost, &report->strings, &report->notes);
}

static int by_time(const void *a, const void *b)
{
	const struct sleep *x = a, *y = b;

	return COMPARE(y->time, x->time) ?: strcmp(x->key, y->key);
}

bool sleep_report_build(struct sleep_report *report, const char *path,
			const struct sleep_options *options, struct modules *modules,
			struct error *error)
{
	CLEANUP(input_close) struct input input = { .fd = -1 };
	struct recording *recording = &report->states.recording;
	struct builder builder = { .report = report };
	CLEANUP(replay_free) struct replay replay = { .recording = recording };

	*report = (struct sleep_report){ 0 };
	states_init(&report->states, options->timeline);
	if (!input_open(&input, path, error) ||
	    !read_in_parallel(&input, &report->states.sink, error))
		return false;
	if (!report->states.threads.count && !recording_fact(recording, "sched_source"))
		return fail(error,
			    "%s holds no scheduler events; record with `memc2c sched record`",
			    input.name);
	states_finish(&report->states);
	recording_sort(recording);
	name_threads(report);
	names_init(&builder.names, recording, modules, NULL);
	hashmap_get(&report->sleeps, pool_add(&report->strings, ""))->object = "";
	vec_each (site, &recording->sleep_sites)
		name_site(&builder, replay_process(&replay, site->time, site->pid), site);
	vec_each (thread, &report->states.threads)
		if ((thread->shown = is_wanted(thread, options)))
			share_out(&builder, thread);
	hashmap_sort(&report->sleeps, by_time);
	hashmap_sort(&report->states.threads, compare_u32);
	report->command = printable(report, recording_text(recording, "command"));
	explain_source(report);
	names_free(&builder.names);
	hashmap_free(&builder.sites);
	return true;
}

char *sleeper_label(const struct sleep_report *report, u32 tid)
{
	const struct thread_life *thread = hashmap_find(&report->states.threads, tid);

	return tid ? format("%s-%u", thread ? thread->name : "thread", tid)
		   : format("an interrupt");
}

void sleep_report_free(struct sleep_report *report)
{
	vec_each (sleep, &report->sleeps) {
		vec_free(&sleep->frames);
		hashmap_free(&sleep->threads);
		hashmap_free(&sleep->sites);
	}
	hashmap_free(&report->sleeps);
	vec_free(&report->notes);
	states_free(&report->states);
	pool_free(&report->strings);
}
