// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads threads from /proc while they sleep. That costs them nothing, however often they switch. */
#include "os/procfs.h"
#include "record/sleep/recorder.h"
#include "util/clock.h"
#include <errno.h>
#include <sys/syscall.h>

enum {
	STACK_COPY = 32 << 10,
	MAX_SITES = 1 << 16,
	SYSCALL_WORDS = 9,
	MAX_TRIES = 16
};

/* The call's number, its six arguments, sp and ip. Outside a call, only -1, sp and ip. */
static size_t read_system_call(const struct watched_thread *thread, u64 words[SYSCALL_WORDS])
{
	char text[256], *rest = text;
	size_t count = 0;

	errno = 0;
	if (!read_thread_file(thread->pid, thread->key, "syscall", text, sizeof(text)))
		return 0;
	for (char *word = NULL; count < SYSCALL_WORDS && word != rest; count += word != rest) {
		word = rest;
		words[count] = strtoull(word, &rest, 0);
	}
	return count;
}

static u32 read_stack(struct tracker *tracker, const struct watched_thread *thread, u64 sp, u64 ip)
{
	const struct arch *arch = tracker->unwinder.arch;
	struct process *process = spaces_process(&tracker->spaces, thread->pid);
	struct registers registers = { .ip = ip };
	u64 frames[MAX_STACK_DEPTH + 1] = { ip };
	u8 bytes[STACK_COPY];
	size_t depth = 0;

	if (arch) {
		registers.value[arch->stack_pointer] = sp;
		depth = unwind(
			&tracker->unwinder, process,
			&(struct stack_copy){ &registers, bytes,
					      process_read(thread->key, sp, bytes, sizeof(bytes)),
					      thread->key },
			frames + 1);
	}
	return number_stack(&tracker->stacks, frames, depth + 1, tracker->out);
}

/* Without perf events nothing announces new code, so the maps are read when the unknown turns up.
 */
static void refresh_mappings(struct sched_recorder *recorder, const struct watched_thread *thread,
			     u64 ip)
{
	struct tracker *tracker = &recorder->session->tracker;
	const struct mapping *known =
		process_mapping(spaces_process(&tracker->spaces, thread->pid), ip);

	if (!known || !(known->flags & MAPPING_EXECUTABLE))
		describe_mappings(thread->pid, recorder->latest, &tracker->describer);
}

void sched_look_at(struct sched_recorder *recorder, struct watched_thread *thread, u64 weight)
{
	struct tracker *tracker = &recorder->session->tracker;
	u64 words[SYSCALL_WORDS] = { 0 };
	size_t count = read_system_call(thread, words);
	struct thread_stat stat;

	/* The kernel answers only if the thread stays asleep while it is being asked. */
	for (int tries = 1; !count && !errno && thread->stirred > MAX_TRIES && tries < MAX_TRIES;
	     tries++)
		count = read_system_call(thread, words);
	if (errno == EACCES || errno == EPERM)
		recorder->denied = thread->seen = true;
	if (count < 3 || !words[count - 1]) { /* it is running again, or belongs to the kernel */
		thread->seen |= count >= 3;
		return;
	}
	tracker_saw(tracker, &(struct sample){ .time = recorder->latest,
					       .pid = thread->pid,
					       .tid = thread->key });
	if (recorder->options.source == SOURCE_PROC)
		refresh_mappings(recorder, thread, words[count - 1]);

	struct sleep_site row = { .time = recorder->latest,
				  .address = words[0] == SYS_futex ? words[1] : 0,
				  .pid = thread->pid,
				  .stack = read_stack(tracker, thread, words[count - 2],
						      words[count - 1]) };

	row.blocked = recorder->options.source >= SOURCE_RECORDS && !row.address &&
		      read_thread_stat(thread->pid, thread->key, &stat) && stat.state == 'D';
	if (recorder->sites.count >= MAX_SITES)
		hashmap_free(&recorder->sites);
	struct known_site *site =
		hashmap_get(&recorder->sites, { row.address, row.blocked, row.pid, row.stack });

	if (!site->id) {
		row.id = site->id = ++recorder->last_site;
		sink_put(tracker->out, TABLE_SLEEP_SITES, &row);
	}
	thread->seen = true;
	sched_put(recorder, (struct switch_row){ .detail = (weight / MICROSECOND) << 32 | site->id,
						 .tid = thread->key,
						 .cpu = UNKNOWN_CPU,
						 .change = SWITCH_SEEN });
}

static bool read_totals(u32 tid, struct totals_row *row)
{
	struct thread_totals totals;
	bool found = read_thread_totals(tid, &totals);

	*row = (struct totals_row){ now(),	   totals.run_time,    totals.wait_time,
				    totals.sleeps, totals.preemptions, tid };
	return found;
}

void sched_put_totals(struct sched_recorder *recorder, struct watched_thread *thread)
{
	const struct totals_row *before = &thread->before;
	struct totals_row row;

	thread->fresh = false;
	if (!read_totals(thread->key, &row) || row.run_time < before->run_time)
		return;
	thread->totals_read = row.time;
	sink_put(&recorder->session->writer.sink, TABLE_TOTALS,
		 &(struct totals_row){ row.time, row.run_time - before->run_time,
				       row.wait_time - before->wait_time,
				       row.sleeps - before->sleeps,
				       row.preemptions - before->preemptions, row.tid });
}

static struct watched_thread *adopt(struct sched_recorder *recorder, u32 tid,
				    const struct thread_stat *stat, bool first, u64 time)
{
	struct watched_thread *thread = hashmap_get(&recorder->threads, tid);
	bool polling = recorder->options.source == SOURCE_PROC;
	u8 change = polling		 ? SWITCH_BORN
		    : stat->state == 'R' ? SWITCH_IN
		    : stat->state == 'D' ? SWITCH_BLOCKED
					 : SWITCH_ASLEEP;

	thread->pid = process_of_thread(tid);
	hashmap_get(&recorder->processes, thread->pid);
	thread->asleep = stat->state != 'R';
	if (first && !recorder->from_exec)
		read_totals(tid, &thread->before);
	sched_put(recorder,
		  (struct switch_row){
			  .time = time, .tid = tid, .cpu = UNKNOWN_CPU, .change = change });
	return thread;
}

static void note_name(struct sched_recorder *recorder, struct watched_thread *thread,
		      const char *name)
{
	u64 hash = hash_bytes(name, strlen(name));

	if (hash != thread->name_hash)
		tracker_take(&recorder->session->tracker, TABLE_TASKS,
			     &(struct task_row){ .time = recorder->latest,
						 .name = name,
						 .pid = thread->pid,
						 .tid = thread->key,
						 .change = TASK_NAME });
	thread->name_hash = hash;
}

void sched_poll(struct sched_recorder *recorder, bool first)
{
	AUTO_VEC u32_vec tids = { 0 };
	u64 time = now(), previous = recorder->last_poll
					     ?: recorder->from_exec ? recorder->session->began
								    : time;
	u64 between = previous + (time - previous) / 2; /* the best guess for what happened since */

	scope_descendants(recorder->session->scope, &tids);
	vec_each (tid, &tids) {
		struct thread_stat stat;

		if (!read_thread_stat(*tid, *tid, &stat))
			continue;
		struct watched_thread *thread = hashmap_find(&recorder->threads, *tid);

		if (!thread && stat.state == 'Z')
			continue;
		thread = thread ?: adopt(recorder, *tid, &stat, first, between);
		note_name(recorder, thread, stat.name);
		thread->polled = stat.state == 'Z' ? 0 : time;
		thread->asleep = stat.state != 'R' && stat.state != 'Z';
	}
	if (recorder->options.source != SOURCE_PROC)
		return;
	vec_each (thread, &recorder->threads) {
		sched_put_totals(recorder, thread);
		if (thread->polled != time)
			sched_put(recorder, (struct switch_row){ .time = between,
								 .tid = thread->key,
								 .cpu = UNKNOWN_CPU,
								 .change = SWITCH_EXITED });
		else if (thread->asleep && !recorder->options.no_stacks)
			sched_look_at(recorder, thread, time - previous);
	}
	hashmap_remove_if(&recorder->threads, thread, thread->polled != time);
}
