// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads threads from /proc while they sleep. That costs them nothing, however often they switch. */
#include "os/procfs.h"
#include "record/sleep/calls.h"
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
static size_t read_system_call(const struct scheduled_thread *thread, u64 words[SYSCALL_WORDS])
{
	char text[256], *rest = text;
	size_t count = 0;

	errno = 0;
	if (!read_thread_file(thread->pid, thread->key, "syscall", text, sizeof(text)))
		return 0;
	for (char *word = nullptr; count < SYSCALL_WORDS && word != rest; count += word != rest) {
		word = rest;
		words[count] = strtoull(word, &rest, 0);
	}
	return count;
}

static u32 read_stack(struct live_state *live, const struct scheduled_thread *thread, u64 sp,
		      u64 ip, u64 time)
{
	const struct arch *arch = live->unwinder.arch;
	struct process *process = live_process_at(live, thread->pid, ip, time);
	struct registers registers = { .ip = ip };
	u64 frames[MAX_STACK_DEPTH + 1] = { ip };
	u8 bytes[STACK_COPY];
	size_t depth = 0;

	if (arch) {
		registers.value[arch->stack_pointer] = sp;
		depth = unwind(
			&live->unwinder, process,
			&(struct stack_copy){ &registers, bytes,
					      process_read(thread->key, sp, bytes, sizeof(bytes)),
					      thread->key },
			frames + 1);
	}
	return number_stack(&live->stacks, frames, depth + 1, live->out);
}

/* A glibc mutex is 2 while it has waiters, and keeps its owner's id two words further on. */
static u32 read_holder(const struct sched_recorder *recorder, const struct scheduled_thread *waiter,
		       u64 address, u32 awaited)
{
	struct {
		u32 state, count, owner;
	} mutex = {};

	if (!address || awaited != 2)
		return 0;
	process_read(waiter->key, address, &mutex, sizeof(mutex));
	if (mutex.state != awaited || mutex.owner == waiter->key ||
	    !hashmap_find(&recorder->threads, mutex.owner))
		return 0;
	return mutex.owner;
}

void sched_look_at(struct sched_recorder *recorder, struct scheduled_thread *thread, u64 weight)
{
	struct live_state *live = &recorder->session->live;
	u64 words[SYSCALL_WORDS] = {};
	size_t count = read_system_call(thread, words);
	struct thread_stat stat;

	/* The kernel answers only if the thread stays asleep while it is being asked. */
	for (int tries = 1;
	     !count && !errno && thread->recent_switches > MAX_TRIES && tries < MAX_TRIES; tries++)
		count = read_system_call(thread, words);
	if (errno == EACCES || errno == EPERM)
		recorder->denied = thread->seen = true;
	if (count < 3 || !words[count - 1]) { /* it is running again, or belongs to the kernel */
		thread->seen |= count >= 3;
		return;
	}

	/* Polled mappings are known to hold only now, and the site must not come before them. */
	u64 time = live->poller ? now() : recorder->latest;
	struct sleep_site row = { .time = time,
				  .address = words[0] == SYS_futex ? words[1] : 0,
				  .call = classify_call((i64)words[0]),
				  .pid = thread->pid,
				  .stack = read_stack(live, thread, words[count - 2],
						      words[count - 1], time) };

	row.holder = read_holder(recorder, thread, row.address, words[3]);
	row.blocked = recorder->options.source >= SOURCE_RECORDS && !row.address &&
		      read_thread_stat(thread->pid, thread->key, &stat) && stat.state == 'D';
	if (recorder->sites.count >= MAX_SITES)
		hashmap_free(&recorder->sites);
	struct known_site *site =
		hashmap_get(&recorder->sites,
			    { row.address, row.blocked, row.call, row.holder, row.pid, row.stack });

	if (!site->id) {
		row.id = site->id = ++recorder->last_site;
		sink_put(live->out, TABLE_SLEEP_SITES, &row);
	}
	thread->seen = true;
	sched_put(recorder,
		  (struct switch_row){ .time = recorder->options.source == SOURCE_PROC ? time : 0,
				       .detail = (weight / MICROSECOND) << 32 | site->id,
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

void sched_put_totals(struct sched_recorder *recorder, struct scheduled_thread *thread)
{
	const struct totals_row *before = &thread->before;
	struct totals_row row;

	thread->totals_are_stale = false;
	if (!read_totals(thread->key, &row) || row.run_time < before->run_time)
		return;
	thread->totals_read = row.time;
	thread->sleeps = row.sleeps - before->sleeps;
	sink_put(recorder->session->live.out, TABLE_TOTALS,
		 &(struct totals_row){ row.time, row.run_time - before->run_time,
				       row.wait_time - before->wait_time,
				       row.sleeps - before->sleeps,
				       row.preemptions - before->preemptions, row.tid });
}

static enum switch_change first_change(const struct sched_recorder *recorder,
				       const struct thread_stat *stat)
{
	if (recorder->options.source == SOURCE_PROC)
		return SWITCH_BORN;
	if (stat->state == 'R')
		return SWITCH_IN;
	return stat->state == 'D' ? SWITCH_BLOCKED : SWITCH_ASLEEP;
}

static struct scheduled_thread *adopt(struct sched_recorder *recorder, u32 tid,
				      const struct thread_stat *stat, bool first, u64 time)
{
	struct scheduled_thread *thread = hashmap_get(&recorder->threads, tid);
	u8 change = first_change(recorder, stat);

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

/* Without perf events, each poll stands in for the switches since the one before. */
static void account_for_poll(struct sched_recorder *recorder, u64 time, u64 interval)
{
	vec_each (thread, &recorder->threads) {
		u64 sleeps = thread->sleeps;

		sched_put_totals(recorder, thread);
		thread->recent_switches = thread->sleeps - sleeps;
		if (thread->polled != time) {
			sched_put(recorder, (struct switch_row){ .time = time - interval / 2,
								 .tid = thread->key,
								 .cpu = UNKNOWN_CPU,
								 .change = SWITCH_EXITED });
			thread_names_forget(&recorder->session->live.names, thread->key);
		}
	}
	hashmap_remove_if(&recorder->threads, thread, thread->polled != time);
	/* After the exits, whose times are earlier. */
	vec_each (thread, &recorder->threads)
		if ((thread->asleep || thread->recent_switches > MAX_TRIES) &&
		    !recorder->options.no_stacks)
			sched_look_at(recorder, thread, interval);
}

static u64 time_since_last_poll(const struct sched_recorder *recorder, u64 time)
{
	if (recorder->last_poll)
		return time - recorder->last_poll;
	return recorder->from_exec ? time - recorder->session->began : 0;
}

void sched_poll(struct sched_recorder *recorder, bool first)
{
	AUTO_VEC u32_vec tids = {};
	u64 time = now(), interval = time_since_last_poll(recorder, time);
	u64 between = time - interval / 2; /* the best guess for what happened since */

	scope_descendants(recorder->session->scope, &tids);
	vec_each (tid, &tids) {
		struct thread_stat stat;

		if (!read_thread_stat(*tid, *tid, &stat))
			continue;
		struct scheduled_thread *thread = hashmap_find(&recorder->threads, *tid);

		if (!thread && stat.state == 'Z')
			continue;
		if (!thread)
			thread = adopt(recorder, *tid, &stat, first, between);
		live_name_thread(&recorder->session->live, thread->pid, *tid, stat.name, time);
		thread->polled = stat.state == 'Z' ? 0 : time;
		thread->asleep = stat.state != 'R' && stat.state != 'Z';
	}
	if (recorder->options.source == SOURCE_PROC)
		account_for_poll(recorder, time, interval);
}
