// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/perf/census.h"

#include "os/procfs.h"

enum {
	/* Taking a census may use one part in this many of a CPU. */
	CENSUS_SHARE = 50
};

static void note_task(struct census *census, const struct task_row *task, struct sink *out)
{
	struct counted_thread *parent = hashmap_find(&census->threads, task->parent_tid);
	const struct counted_thread *parent_main = hashmap_find(&census->threads, task->parent_pid);
	u64 inherited_stack = parent_main ? parent_main->stack_start : 0;

	if (task->change == TASK_START && parent)
		parent->spawned = task->time;

	struct counted_thread *thread = hashmap_get(&census->threads, task->tid);

	thread->pid = task->pid;
	if (task->change == TASK_START || task->change == TASK_EXEC)
		thread->stack_start = task->change == TASK_START ? inherited_stack : 0;
	if (task->change == TASK_EXIT) {
		census->last_exit = task->time;
		hashmap_remove(&census->threads, thread);
	}
	poller_take_task(&census->poller, task, out);
}

void census_note(struct census *census, enum table_id table, const void *row, struct sink *out)
{
	if (table == TABLE_TASKS) {
		note_task(census, row, out);
		return;
	}
	if (table == TABLE_MAPPINGS) {
		struct mapping mapping = *(const struct mapping *)row;

		mapping.path = mapping.identity = "";
		spaces_apply_mapping(&census->poller.spaces, &mapping);
	}
	sink_put(out, table, row);
}

static void tell(struct census *census, struct task_row task, u8 change, struct sink *out)
{
	task.time = now();
	task.change = change;
	note_task(census, &task, out);
}

/* A process, with the thread that started it if that is news. */
struct relative {
	u32 pid, parent_pid, parent_tid;
};

typedef VEC(struct relative) relative_vec;

/* Notices a new thread, a new name or an exec. Returns false if the thread has ended. */
static bool inspect(struct census *census, struct relative process, u32 tid, struct sink *out)
{
	struct thread_stat stat;
	struct task_row task = { .name = stat.name, .pid = process.pid, .tid = tid };

	if (!read_thread_stat(process.pid, tid, &stat) || stat.exiting)
		return false;
	if (census->number && !hashmap_find(&census->threads, tid)) {
		/* /proc does not say which thread started a thread. */
		task.parent_pid = tid == process.pid ? process.parent_pid : process.pid;
		task.parent_tid = tid == process.pid ? process.parent_tid : process.pid;
		tell(census, task, TASK_START, out);
	}

	u64 stack_start = hashmap_get(&census->threads, tid)->stack_start;
	bool has_executed = tid == process.pid && stack_start && stat.stack_start != stack_start;

	tell(census, task, has_executed ? TASK_EXEC : TASK_NAME, out);
	hashmap_get(&census->threads, tid)->stack_start = stat.stack_start;
	return true;
}

/* Without the scheduler's statistics, every thread counts as having run. */
static void read_run_time(struct counted_thread *thread)
{
	char text[80];
	u64 run_time = thread->run_time + 1;

	if (read_thread_file(thread->pid, thread->key, "schedstat", text, sizeof(text)))
		run_time = MAX(strtoull(text, nullptr, 10), 1);
	thread->recent_time = run_time - MIN(thread->run_time, run_time);
	thread->run_time = run_time;
	thread->active_looks += thread->recent_time > 0;
}

static void find_children(struct census *census, const struct counted_thread *thread,
			  relative_vec *family)
{
	AUTO_VEC u32_vec children = {};

	list_children(thread->pid, thread->key, &children);
	vec_each (child, &children) {
		if (hashmap_find(&census->poller.spaces.processes, *child))
			continue;
		if (!census->number)
			u32_vec_add(&census->outsiders, *child);
		else if (!u32_vec_has(&census->outsiders, *child))
			vec_push(family, { *child, thread->pid, thread->key });
	}
}

/* Threads are mostly named as they begin their work, so the name is read ever more rarely. */
static bool needs_inspection(const struct counted_thread *thread)
{
	return !thread || thread->key == thread->pid ||
	       (thread->recent_time && __builtin_popcount(thread->active_looks) == 1);
}

static void count_process(struct census *census, struct relative process, relative_vec *family,
			  struct sink *out)
{
	AUTO_VEC u32_vec tids = {};
	bool has_run = false;

	list_threads(process.pid, &tids);
	/* The start of a process must come before those of its other threads. */
	vec_each (tid, &tids)
		if (*tid == process.pid) {
			*tid = tids.items[0];
			tids.items[0] = process.pid;
		}
	vec_each (tid, &tids) {
		if (needs_inspection(hashmap_find(&census->threads, *tid)) &&
		    !inspect(census, process, *tid, out))
			continue;

		struct counted_thread *thread = hashmap_get(&census->threads, *tid);

		thread->seen = census->number;
		read_run_time(thread);
		if (thread->recent_time)
			find_children(census, thread, family);
		has_run |= thread->recent_time > 0;
	}
	if (!has_run)
		return;

	const struct polled_process *polled = hashmap_get(&census->poller.processes, process.pid);

	if (now() >= polled->next_read)
		poller_read(&census->poller, process.pid, now(), out);
}

static void count_family(struct census *census, relative_vec *family, struct sink *out)
{
	u64 began = now(), busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (size_t i = 0; i < family->count; i++)
		count_process(census, family->items[i], family, out);
	census->due = began + CENSUS_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - busy);
}

void census_attach(struct census *census, const u32_vec *pids, struct sink *out)
{
	AUTO_VEC relative_vec family = {};

	vec_each (pid, pids)
		vec_push(&family, { .pid = *pid });
	if (family.count)
		count_family(census, &family, out);
}

void census_launch(struct census *census, u32 pid, struct sink *out)
{
	tell(census, (struct task_row){ .name = "", .pid = pid, .tid = pid }, TASK_EXEC, out);
}

static void end_unseen_threads(struct census *census, u64 time, struct sink *out)
{
	for (size_t i = census->threads.count; i--;) {
		const struct counted_thread *thread = &census->threads.items[i];

		if (thread->seen != census->number)
			note_task(census,
				  &(struct task_row){ .time = time,
						      .pid = thread->pid,
						      .tid = thread->key,
						      .change = TASK_EXIT },
				  out);
	}
}

void census_take(struct census *census, struct sink *out)
{
	AUTO_VEC relative_vec family = {};
	u64 began = now();

	if (began < census->due)
		return;
	census->number++;
	vec_each (process, &census->poller.spaces.processes)
		vec_push(&family, { .pid = process->key });
	count_family(census, &family, out);
	/* Dated before the starts, since nothing shows that the old threads met the new. */
	end_unseen_threads(census, began, out);
}

void census_free(struct census *census)
{
	poller_free(&census->poller);
	hashmap_free(&census->threads);
	vec_free(&census->outsiders);
}
