// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/live_state.h"

#include "util/clock.h"

#include <errno.h>
#include <numaif.h>
#include <signal.h>
#include <sys/syscall.h>

enum {
	MAX_CLOCKS = 64,
	MAX_IDLE_TICKS = 2,
	MAX_PAGES = 1 << 16
};

/* What a process uses after the last reading is lost when it exits, which matters in a short run.
 */
#define CLOCK_INTERVAL (8 * MILLISECOND)
#define SWEEP_INTERVAL (10 * SECOND)

static void take_row(struct sink *sink, enum table_id table, const void *row,
		     [[maybe_unused]] size_t count)
{
	live_take(CONTAINER_OF(sink, struct live_state, sink), table, row);
}

void live_init(struct live_state *live, const struct arch *arch, struct sink *out)
{
	*live = (struct live_state){
		.out = out,
		.sink = { take_row },
		.unwinder = { .arch = arch, .modules = &live->modules },
	};
}

static void take_mapping(struct live_state *live, struct mapping mapping)
{
	bool executable = mapping.flags & MAPPING_EXECUTABLE;

	mapping.id = ++live->last_mapping;
	if (mapping.pid != KERNEL_PID)
		mapping.identity = executable && mapping_is_file(&mapping)
					   ? modules_identify(&live->modules, &mapping)
					   : "";
	sink_put(live->out, TABLE_MAPPINGS, &mapping);
	/* A long run can map any number of data files, so their names are not kept. */
	if (executable)
		mapping.path = pool_add(&live->paths, mapping.path);
	else
		mapping.path = starts_with(mapping.path, "/SYSV") ? "/SYSV" : "";
	mapping.identity = pool_add(&live->paths, mapping.identity);
	spaces_apply_mapping(&live->spaces, &mapping);
}

static void take_task(struct live_state *live, const struct task_row *task)
{
	spaces_apply_task(&live->spaces, task);
	if (thread_names_update(&live->names, task))
		sink_put(live->out, TABLE_TASKS, task);
	if (task->change == TASK_EXIT)
		thread_names_forget(&live->names, task->tid);
}

void live_take(struct live_state *live, enum table_id table, const void *row)
{
	if (table == TABLE_MAPPINGS)
		take_mapping(live, *(const struct mapping *)row);
	else if (table == TABLE_TASKS)
		take_task(live, row);
	else
		sink_put(live->out, table, row);
}

void live_name_thread(struct live_state *live, u32 pid, u32 tid, const char *name, u64 time)
{
	/* `name` may point into the map that is about to change. */
	char copy[THREAD_NAME_SIZE];
	const struct task_row row = {
		.time = time, .name = copy, .pid = pid, .tid = tid, .change = TASK_NAME
	};

	snprintf(copy, sizeof(copy), "%s", name);
	if (thread_names_update(&live->names, &row))
		sink_put(live->out, TABLE_TASKS, &row);
}

static void describe_once(struct live_state *live, u32 pid, u64 time)
{
	struct process *process = spaces_process(&live->spaces, pid);

	if (!live->describes || process->described)
		return;
	process->described = true;
	describe_threads(pid, time, &live->sink);
	describe_mappings(pid, time, &live->sink);
}

struct process *live_process_at(struct live_state *live, u32 pid, u64 ip, u64 time)
{
	describe_once(live, pid, time);

	const struct mapping *code = process_mapping(spaces_process(&live->spaces, pid), ip);

	if (live->poller && !(code && (code->flags & MAPPING_EXECUTABLE)))
		poller_read(live->poller, pid, time, &live->sink);
	return spaces_process(&live->spaces, pid);
}

struct live_thread *live_note_running(struct live_state *live, const struct sample *sample)
{
	describe_once(live, sample->pid, sample->time);

	struct live_thread *thread = spaces_thread(&live->spaces, sample->pid, sample->tid);

	thread->sampled = sample->time;
	thread->cpu = sample->cpu;
	struct process_clock *clock = hashmap_find(&live->clocks, sample->pid);

	if (clock)
		clock->idle_ticks = 0;
	else if (live->clocks.count < MAX_CLOCKS)
		*hashmap_get(&live->clocks, sample->pid) =
			(struct process_clock){ sample->pid, process_cpu_time(sample->pid), 0 };
	return thread;
}

u32 live_unwind(struct live_state *live, u32 pid, const struct stack_copy *stack)
{
	u64 callers[MAX_STACK_DEPTH];
	size_t depth = unwind(&live->unwinder, spaces_process(&live->spaces, pid), stack, callers);

	return number_stack(&live->stacks, callers, depth, live->out);
}

void live_tick(struct live_state *live)
{
	struct usage usage = { .start = live->clocks_read, .time = now() };

	if (usage.time - usage.start < CLOCK_INTERVAL)
		return;

	hashmap_remove_if(&live->clocks, process, process->idle_ticks > MAX_IDLE_TICKS);
	vec_each (process, &live->clocks) {
		u64 total = process_cpu_time(process->key);

		if (process->cpu_time && total > process->cpu_time)
			usage.cpu_time += total - process->cpu_time;
		/* One that runs mostly in the kernel draws few samples. */
		process->idle_ticks = total > process->cpu_time ? 0 : process->idle_ticks + 1;
		process->cpu_time = total;
	}
	if (usage.cpu_time)
		sink_put(live->out, TABLE_USAGE, &usage);
	live->clocks_read = usage.time;
}

/* Its exit may still be on its way to us, so a thread has until the next sweep. */
static void end_vanished_threads(struct live_state *live, u64 time)
{
	AUTO_VEC VEC(struct task_row) exits = {};

	vec_each (thread, &live->spaces.threads) {
		bool is_gone = syscall(SYS_tgkill, (pid_t)thread->pid, (pid_t)thread->key, 0) &&
			       errno == ESRCH;

		if (is_gone && thread->was_gone)
			vec_push(&exits, { .time = time,
					   .name = "",
					   .pid = thread->pid,
					   .tid = thread->key,
					   .change = TASK_EXIT });
		thread->was_gone = is_gone;
	}
	vec_each (exit, &exits)
		take_task(live, exit);
	/* One of which only mappings are known has no thread to end it. */
	for (size_t i = live->spaces.processes.count; i--;) {
		const struct process *process = &live->spaces.processes.items[i];

		if (!process->threads && process->key != KERNEL_PID &&
		    !process_of_thread(process->key))
			spaces_forget_process(&live->spaces, process->key);
	}
}

static void drop_unused_paths(struct live_state *live)
{
	struct pool used = {};

	vec_each (process, &live->spaces.processes) {
		vec_each (mapping, &process->mappings) {
			mapping->path = pool_add(&used, mapping->path);
			mapping->identity = pool_add(&used, mapping->identity);
		}
	}
	pool_free(&live->paths);
	live->paths = used;
}

void live_sweep(struct live_state *live, u64 time)
{
	if (time < live->next_sweep)
		return;
	if (live->next_sweep) {
		end_vanished_threads(live, time);
		drop_unused_paths(live);
	}
	live->next_sweep = time + SWEEP_INTERVAL;
}

void live_note_node(struct live_state *live, const struct sample *sample)
{
	u64 address = sample->address & -(u64)getpagesize();
	int node = -1;

	if (!address || sample->physical || is_kernel_address(address))
		return;
	if (live->pages.count >= MAX_PAGES)
		hashmap_free(&live->pages);

	struct located_page *page = hashmap_get(&live->pages, { sample->pid, address });

	/* Pages migrate. */
	if (page->time && sample->time - page->time < SECOND)
		return;
	page->time = sample->time;
	if (move_pages((int)sample->pid, 1, &(void *){ (void *)(uintptr_t)address }, nullptr, &node,
		       0) == 0 &&
	    node >= 0)
		sink_put(live->out, TABLE_PAGES,
			 &(struct page_node){ sample->time, address, sample->pid, node });
}

/*
 * Samples do not carry the thread pointer. The C library keeps its list of robust futexes in the
 * thread's control block, and on x86-64 that block starts, at the pointer, with its own address.
 */
u64 live_thread_pointer(struct live_state *live, struct live_thread *thread)
{
	u64 words[128], list = 0;
	size_t list_size;

	if (thread->thread_pointer_sought)
		return thread->thread_pointer;
	thread->thread_pointer_sought = true;
	if (syscall(SYS_get_robust_list, thread->key, &list, &list_size) || !list)
		return 0;

	u64 start = list - sizeof(words);

	for (size_t i = process_read(thread->pid, start, words, sizeof(words)) / sizeof(u64);
	     i-- > 2;) {
		u64 address = start + (i - 2) * sizeof(u64);

		if (words[i - 2] == address && words[i] == address) {
			live_take(live, TABLE_TASKS,
				  &(struct task_row){ .time = thread->sampled,
						      .address = address,
						      .pid = thread->pid,
						      .tid = thread->key,
						      .change = TASK_THREAD_POINTER });
			break;
		}
	}
	return thread->thread_pointer;
}

void live_free(struct live_state *live)
{
	unwinder_free(&live->unwinder);
	modules_free(&live->modules);
	spaces_free(&live->spaces);
	pool_free(&live->paths);
	hashmap_free(&live->names);
	hashmap_free(&live->clocks);
	hashmap_free(&live->pages);
	hashmap_free(&live->stacks.nodes);
}
