// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/ptrace/thread_list.h"

#include "os/sysfs.h"

enum {
	/* With more threads than this, only some are looked at in each turn. */
	THREADS_PER_TURN = 12,
	MAX_LOOKS = 96,
	MAX_NEW_IDS = 16,
	/* Scanning may take one part in this many of a CPU. */
	SCAN_SHARE = 400,
};

#define RECENTLY (100 * MILLISECOND)
#define MAX_SCAN_INTERVAL (250 * MILLISECOND)

static void tell(struct thread_list *thread_list, u32 pid, u32 tid, enum task_change change,
		 u64 time, const char *name)
{
	struct notice notice = { .type = NOTICE_TASK,
				 .value = change,
				 .stop = { .time = time, .pid = pid, .tid = tid } };

	if (!thread_names_update(&thread_list->names,
				 &(struct task_row){ .name = name, .tid = tid, .change = change }))
		return;
	if (change == TASK_EXIT)
		thread_names_forget(&thread_list->names, tid);
	snprintf(notice.name, sizeof(notice.name), "%s", name);
	outbox_put(thread_list->outbox, &notice);
}

static void list_again(struct thread_list *thread_list, struct listed_process *process, u64 time)
{
	AUTO_VEC u32_vec tids = {};
	AUTO_VEC typeof(process->threads) before = process->threads;
	size_t old = 0;

	list_threads(process->key, &tids);
	memset(&process->threads, 0, sizeof(process->threads));
	process->listed = time;
	vec_each (tid, &tids) {
		for (; old < before.count && before.items[old].tid < *tid; old++)
			tell(thread_list, process->key, before.items[old].tid, TASK_EXIT, time, "");
		if (old < before.count && before.items[old].tid == *tid) {
			vec_push(&process->threads, before.items[old++]);
			continue;
		}
		vec_push(&process->threads, { .tid = *tid });
		tell(thread_list, process->key, *tid, TASK_START, time, "");
	}
	for (; old < before.count; old++)
		tell(thread_list, process->key, before.items[old].tid, TASK_EXIT, time, "");
}

void thread_list_add(struct thread_list *thread_list, u32 pid)
{
	struct listed_process *process = hashmap_get(&thread_list->processes, pid);

	process->cpu_time = process_cpu_time(pid);
	list_again(thread_list, process, now());
}

static void adopt_if_ours(struct thread_list *thread_list, u32 pid)
{
	struct thread_stat stat;

	if (!hashmap_find(&thread_list->processes, pid) && read_thread_stat(pid, pid, &stat) &&
	    hashmap_find(&thread_list->processes, stat.parent) && process_of_thread(pid) == pid)
		thread_list_add(thread_list, pid);
}

/* Ids are handed out in order, so a few new ones are found at once, without a scan. */
static void look_at_new_ids(struct thread_list *thread_list)
{
	AUTO_FREE char *load = sysfs_read("/proc/loadavg");
	const char *field = load ? strrchr(load, ' ') : nullptr;
	u32 last = field ? strtoul(field, nullptr, 10) : 0;

	for (u32 pid = thread_list->last_pid + 1;
	     last - thread_list->last_pid <= MAX_NEW_IDS && pid <= last; pid++)
		adopt_if_ours(thread_list, pid);
	thread_list->last_pid = last;
}

void thread_list_scan(struct thread_list *thread_list, u64 time)
{
	AUTO_VEC u32_vec before = {};

	look_at_new_ids(thread_list);
	if (time < thread_list->next_scan)
		return;

	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	before = thread_list->known_pids;
	thread_list->known_pids = (u32_vec){};
	list_processes(&thread_list->known_pids);
	vec_each (pid, &thread_list->known_pids) {
		size_t at = vec_partition_point(&before, known, *known < *pid);

		/* The first scan only learns what was there before us. */
		if (before.count && (at == before.count || before.items[at] != *pid))
			adopt_if_ours(thread_list, *pid);
	}
	for (size_t i = thread_list->processes.count; i--;) {
		struct listed_process *process = &thread_list->processes.items[i];

		if (process_cpu_time(process->key))
			continue;
		list_again(thread_list, process, time);
		vec_free(&process->threads);
		hashmap_remove(&thread_list->processes, process);
	}
	thread_list->next_scan =
		time +
		MIN(SCAN_SHARE * (clock_read(CLOCK_THREAD_CPUTIME_ID) - busy), MAX_SCAN_INTERVAL);
}

static void look_at(struct thread_list *thread_list, struct listed_process *process,
		    struct listed_thread *thread, u64 time, running_vec *running)
{
	struct thread_stat stat;

	if (!read_thread_stat(process->key, thread->tid, &stat))
		return;
	if (stat.stack_start && stat.stack_start != process->stack_start) {
		if (process->stack_start) {
			tell(thread_list, process->key, process->key, TASK_EXEC, time, stat.name);
			process->policy = POLICY_UNDECIDED;
		}
		process->stack_start = stat.stack_start;
	}
	thread->looked_at = true;
	tell(thread_list, process->key, thread->tid, TASK_NAME, time, stat.name);
	if (stat.state == 'S' && thread_list->note_sleeper)
		thread_list->note_sleeper((pid_t)process->key, (pid_t)thread->tid);
	if (stat.state != 'R')
		return;
	thread->seen_running = time;
	vec_each (other, running)
		if (other->cpu == stat.cpu)
			return;
	vec_push(running, { thread->tid, stat.cpu });
}

void thread_list_find_running(struct thread_list *thread_list, struct listed_process *process,
			      u64 time, running_vec *running)
{
	if (process->threads.count <= THREADS_PER_TURN || time - process->listed > RECENTLY)
		list_again(thread_list, process, time);

	size_t count = process->threads.count, looks = 0;

	/* The starting point moves, so that threads that share a CPU get equal turns. */
	process->turn += count > THREADS_PER_TURN ? THREADS_PER_TURN : 1;
	for (size_t i = 0; i < count && looks < MAX_LOOKS; i++) {
		struct listed_thread *thread = &process->threads.items[(process->turn + i) % count];
		bool promising = time - thread->seen_running < RECENTLY || !thread->looked_at;

		if (i >= THREADS_PER_TURN && (!promising || running->count >= thread_list->cpus))
			continue;
		look_at(thread_list, process, thread, time, running);
		looks++;
	}
}
