// SPDX-License-Identifier: GPL-2.0-or-later
#include "watch/history.h"

#include "analyze/profile/replay.h"
#include "format/schema.h"
#include "os/thread_names.h"

/* The recorder can lose track of an object, and then never tells of its end. */
enum {
	MAX_ALLOCATIONS = 1 << 15
};

typedef HASHMAP(struct { u32 key; }) id_set;

struct copy {
	const struct recording *rows;
	struct horizon horizon;
	struct sink *out;
	id_set threads; /* that are needed. A process is known by its first thread. */
};

void history_init(struct history *history)
{
	recording_init(&history->rows);
}

u64 history_start(const struct history *history)
{
	return recording_number(&history->rows, "start_time");
}

size_t history_bytes(const struct history *history)
{
	size_t bytes = 0;

	for (enum table_id id = 0; id < TABLE_COUNT; id++)
		bytes += history->rows.tables[id].count * schemas[id].row_size;
	return bytes;
}

static bool is_needed(const struct copy *copy, u32 tid)
{
	return tid == KERNEL_PID || hashmap_find(&copy->threads, tid);
}

static void need(struct copy *copy, u32 pid, u32 tid)
{
	hashmap_get(&copy->threads, pid);
	hashmap_get(&copy->threads, tid);
}

static bool is_recent(const struct copy *copy, const struct sample *sample)
{
	return sample->time > (sample->probe ? copy->horizon.probes : copy->horizon.samples);
}

/* Those that were seen or still live, and those from which they inherited a name or mappings. */
static void find_needed_threads(struct copy *copy)
{
	const struct recording *rows = copy->rows;
	AUTO_HASHMAP id_set exited = {};

	vec_each (sample, &rows->samples)
		if (is_recent(copy, sample))
			need(copy, sample->pid, sample->tid);
	vec_each (row, &rows->coverage)
		if (row->armed > copy->horizon.probes)
			need(copy, row->pid, row->tid);
	for (size_t i = rows->tasks.count; i--;) {
		const struct task_row *task = &rows->tasks.items[i];

		if (task->change == TASK_EXIT)
			hashmap_get(&exited, task->tid);
		else if (!hashmap_find(&exited, task->tid))
			need(copy, task->pid, task->tid);
		if (task->change == TASK_START && task->time > copy->horizon.probes &&
		    is_needed(copy, task->tid))
			need(copy, task->parent_pid, task->parent_tid);
	}
}

static bool is_repeated_later(const struct recording *rows, const struct fact *fact)
{
	for (const struct fact *later = fact + 1; later <= vec_last(&rows->facts); later++)
		if (later->name == fact->name && later->text == fact->text)
			return true;
	return false;
}

static void copy_facts(const struct copy *copy)
{
	const struct recording *rows = copy->rows;
	u64 skipped = copy->horizon.probes - recording_number(rows, "start_time");
	u64 delay = recording_number(rows, "delay");

	vec_each (fact, &rows->facts)
		if (!is_repeated_later(rows, fact))
			sink_put(copy->out, TABLE_FACTS, fact);
	if (!skipped)
		return;
	sink_fact(copy->out, "start_time", nullptr, copy->horizon.probes);
	sink_fact(copy->out, "wall_clock", nullptr, recording_number(rows, "wall_clock") + skipped);
	sink_fact(copy->out, "delay", nullptr, delay - MIN(delay, skipped));
	sink_fact(copy->out, "attached", nullptr, true);
}

static void copy_table(const struct copy *copy, enum table_id id)
{
	if (copy->rows->tables[id].count)
		copy->out->take(copy->out, id, copy->rows->tables[id].items,
				copy->rows->tables[id].count);
}

/* Rows that tell of the state at the start have the time 0, so that no sample comes before them. */
static void describe_threads_at_start(const struct copy *copy, const struct replay *replay)
{
	AUTO_HASHMAP thread_names names = {};

	for (size_t i = 0; i < replay->next_task; i++)
		thread_names_update(&names, &copy->rows->tasks.items[i]);
	vec_each (thread, &replay->spaces.threads) {
		struct task_row row = { .name = thread_names_get(&names, thread->key),
					.pid = thread->pid,
					.tid = thread->key,
					.change = TASK_NAME };

		if (!is_needed(copy, thread->key))
			continue;
		sink_put(copy->out, TABLE_TASKS, &row);
		row.change = TASK_THREAD_POINTER;
		row.address = thread->thread_pointer;
		if (row.address)
			sink_put(copy->out, TABLE_TASKS, &row);
	}
}

struct mapping_position {
	u32 key; /* the mapping's id */
	u32 index;
};

/* Each mapping of which a piece is left is given whole, and in order, so it is cut as before. */
static void describe_mappings_at_start(const struct copy *copy, const struct replay *replay)
{
	const struct mapping *all = copy->rows->mappings.items;
	AUTO_HASHMAP HASHMAP(struct mapping_position) positions = {};

	for (u32 i = replay->next_mapping; i--;)
		hashmap_get(&positions, all[i].id)->index = i;
	vec_each (process, &replay->spaces.processes) {
		AUTO_VEC u32_vec indexes = {};

		if (!is_needed(copy, process->key))
			continue;
		vec_each (piece, &process->mappings)
			vec_push(&indexes, hashmap_get(&positions, piece->id)->index);
		vec_sort(&indexes, compare_u32);
		vec_each (index, &indexes) {
			struct mapping row = all[*index];

			row.time = 0;
			row.pid = process->key;
			if (index == indexes.items || *index != index[-1])
				sink_put(copy->out, TABLE_MAPPINGS, &row);
		}
	}
}

static void copy_processes(const struct copy *copy)
{
	CLEANUP(replay_free) struct replay replay = { .recording = copy->rows };
	u64 start = copy->horizon.probes;

	replay_advance(&replay, start);
	describe_threads_at_start(copy, &replay);
	describe_mappings_at_start(copy, &replay);
	vec_each (task, &copy->rows->tasks)
		if (task->time > start && is_needed(copy, task->tid))
			sink_put(copy->out, TABLE_TASKS, task);
	vec_each (mapping, &copy->rows->mappings)
		if (mapping->time > start && is_needed(copy, mapping->pid))
			sink_put(copy->out, TABLE_MAPPINGS, mapping);
}

static void copy_stacks(const struct copy *copy)
{
	const struct recording *rows = copy->rows;
	AUTO_HASHMAP id_set used = {};

	vec_each (sample, &rows->samples)
		if (sample->stack && is_recent(copy, sample))
			hashmap_get(&used, sample->stack);
	/* A caller's row comes before those of the frames that it calls. */
	for (size_t i = rows->stacks.count; i--;)
		if (hashmap_find(&used, rows->stacks.items[i].id))
			hashmap_get(&used, rows->stacks.items[i].caller);
	vec_each (frame, &rows->stacks)
		if (hashmap_find(&used, frame->id))
			sink_put(copy->out, TABLE_STACKS, frame);
}

struct object_life {
	struct {
		u64 pid, address, time;
	} key;
	struct allocation row;
};

static void copy_allocations(const struct copy *copy)
{
	AUTO_HASHMAP HASHMAP(struct object_life) objects = {};

	vec_each (row, &copy->rows->allocations)
		if (is_needed(copy, row->pid))
			hashmap_get(&objects, { row->pid, row->address, row->time })->row = *row;
	for (size_t i = objects.count - MIN(objects.count, MAX_ALLOCATIONS); i < objects.count;
	     i++) {
		const struct allocation *row = &objects.items[i].row;

		if (!row->freed || row->freed > copy->horizon.probes)
			sink_put(copy->out, TABLE_ALLOCATIONS, row);
	}
}

static void copy_measurements(const struct copy *copy)
{
	const struct recording *rows = copy->rows;

	vec_each (sample, &rows->samples)
		if (is_recent(copy, sample))
			sink_put(copy->out, TABLE_SAMPLES, sample);
	vec_each (row, &rows->coverage)
		if (row->armed > copy->horizon.probes)
			sink_put(copy->out, TABLE_COVERAGE, row);
	vec_each (row, &rows->losses)
		if (row->time > copy->horizon.samples)
			sink_put(copy->out, TABLE_LOSSES, row);
	vec_each (row, &rows->usage)
		if (row->time > copy->horizon.samples)
			sink_put(copy->out, TABLE_USAGE, row);
	vec_each (row, &rows->pages)
		if (row->time > copy->horizon.samples)
			sink_put(copy->out, TABLE_PAGES, row);
}

void history_copy(struct history *history, struct horizon horizon, struct sink *out)
{
	struct copy copy = { .rows = &history->rows, .horizon = horizon, .out = out };

	copy.horizon.probes = MAX(horizon.probes, history_start(history));
	recording_sort(&history->rows);
	find_needed_threads(&copy);
	copy_facts(&copy);
	copy_table(&copy, TABLE_CPUS);
	copy_table(&copy, TABLE_MEMORY);
	copy_table(&copy, TABLE_EVENTS);
	copy_processes(&copy);
	copy_stacks(&copy);
	copy_allocations(&copy);
	copy_measurements(&copy);
	hashmap_free(&copy.threads);
}

void history_forget(struct history *history, u64 time)
{
	struct history kept;

	history_init(&kept);
	history_copy(history, (struct horizon){ time, time }, &kept.rows.sink);
	history_free(history);
	*history = kept;
}

void history_free(struct history *history)
{
	recording_free(&history->rows);
}
