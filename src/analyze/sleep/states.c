// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/sleep/states.h"
#include "util/clock.h"

enum {
	BUCKET_BITS = 5, /* so a percentile is within 3% */
	ENOUGH_WAKEUPS = 100
};

/* A delay's leading bits, and above them how far they were shifted. */
static u32 bucket_of(u64 delay)
{
	int shift = MAX(63 - __builtin_clzll(delay | 1) - BUCKET_BITS, 0);

	return shift << (BUCKET_BITS + 1) | delay >> shift;
}

static u64 longest_in_bucket(u32 bucket)
{
	u64 leading_bits = bucket & ((2U << BUCKET_BITS) - 1);
	u32 shift = bucket >> (BUCKET_BITS + 1);

	return ((leading_bits + 1) << shift) - 1;
}

u64 delay_percentile(struct thread_life *thread, double share)
{
	double left = share * (double)thread->delays;

	hashmap_sort(&thread->delay_buckets, compare_u32);
	vec_each (bucket, &thread->delay_buckets) {
		left -= bucket->count;
		if (left <= 0)
			return MIN(longest_in_bucket(bucket->key), thread->worst_delay);
	}
	return thread->worst_delay;
}

static bool is_off(const struct thread_life *thread)
{
	return thread->state == STATE_ASLEEP || thread->state == STATE_BLOCKED;
}

static void tell_span(const struct states *states, struct thread_life *thread, u64 end)
{
	struct span span = { .start = thread->since,
			     .end = end,
			     .time = (double)(end - thread->since),
			     .tid = thread->key,
			     .state = thread->state };
	const struct span *sleep = &thread->last_sleep;

	if (is_off(thread)) {
		span.was_seen = thread->sighting;
		span.site = span.was_seen ? (u32)thread->sighting : thread->usual_site;
		span.is_brief = end - thread->since < BRIEF_SLEEP;
	} else if (thread->state == STATE_WAITING && sleep->tid && span.time < BRIEF_SLEEP) {
		span.state = sleep->state;
		span.site = sleep->site;
		span.is_brief = sleep->is_brief;
	}
	states->listener->take(states->listener, &span);
	thread->last_sleep = is_off(thread) ? span : (struct span){};
}

static void enter(const struct states *states, struct thread_life *thread, enum thread_state state,
		  u64 time)
{
	if (thread->state != STATE_GONE)
		thread->time[thread->state] += time - thread->since;
	if (thread->state != STATE_GONE && states->listener)
		tell_span(states, thread, time);
	thread->state = state;
	thread->since = time;
}

static void credit_site(struct thread_life *thread, u64 sighting, u64 length)
{
	struct site_time *site = hashmap_get(&thread->sites, (u32)sighting);
	u64 interval = (sighting >> 32) * MICROSECOND;

	/* A look catches a short sleep in proportion to its length, so each stands for the same
	 * time. */
	if (length >= 2 * interval) {
		site->exact += (double)length;
		return;
	}
	site->sampled += (double)MAX(length, interval);
	thread->samples++;
	thread->usual_site = site->key;
}

/* When the thread could have run again, given that it does so at `time`. */
static u64 wakeup_time(const struct thread_life *thread, u64 time)
{
	if (thread->reported)
		return thread->since + MIN(thread->reported, time - thread->since);
	if (thread->woken)
		return thread->woken;
	return thread->wake_came_early ? thread->since : time;
}

/* Gives the sleep's length. What follows the wake-up is waiting. */
static u64 end_sleep(const struct states *states, struct thread_life *thread, u64 time)
{
	u64 end = wakeup_time(thread, time);
	u64 length = end - thread->since;

	if (thread->sighting)
		credit_site(thread, thread->sighting, length);
	if (thread->woken) {
		struct waker *waker =
			hashmap_get(&thread->wakers, { thread->waker, (u32)thread->sighting });

		waker->count++;
		waker->time += length;
	}
	thread->wakeups_seen += end < time;
	thread->wakeups_unseen += end == time;
	thread->wakeup_delay += time - end;
	enter(states, thread, STATE_WAITING, end);
	thread->woken = thread->reported = thread->sighting = 0;
	return length;
}

static void note_cpu(const struct states *states, struct thread_life *thread, u16 cpu)
{
	const u32_vec *nodes = &states->nodes;

	if (cpu == UNKNOWN_CPU)
		return;
	if (thread->cpu != UNKNOWN_CPU && thread->cpu != cpu) {
		thread->migrations++;
		thread->node_migrations += (size_t)MAX(cpu, thread->cpu) < nodes->count &&
					   nodes->items[cpu] != nodes->items[thread->cpu];
	}
	thread->cpu = cpu;
}

static void switch_in(struct states *states, struct thread_life *thread, u64 time, u16 cpu)
{
	thread->stay = (struct stay){ .waker = thread->woken ? thread->waker : 0 };
	if (is_off(thread))
		thread->stay.asleep = end_sleep(states, thread, time);
	if (thread->state == STATE_WAITING && time > thread->since) {
		u64 delay = time - thread->since;

		thread->stay.delay = delay;
		thread->delays++;
		thread->worst_delay = MAX(thread->worst_delay, delay);
		thread->delay_time += delay;
		hashmap_get(&thread->delay_buckets, bucket_of(delay))->count++;
	}
	thread->wake_came_early = false;
	enter(states, thread, STATE_RUNNING, time);
	note_cpu(states, thread, cpu);
}

static void switch_out(struct states *states, struct thread_life *thread,
		       const struct switch_row *row, u64 time)
{
	static const enum thread_state next[] = { [SWITCH_PREEMPTED] = STATE_WAITING,
						  [SWITCH_ASLEEP] = STATE_ASLEEP,
						  [SWITCH_BLOCKED] = STATE_BLOCKED,
						  [SWITCH_EXITED] = STATE_GONE };

	if (is_off(thread))
		end_sleep(states, thread, time);
	/* It leaves a CPU, so its arrival was lost. Most waits are far shorter than most stays. */
	if (thread->state == STATE_WAITING && row->cpu != UNKNOWN_CPU)
		switch_in(states, thread, thread->since, row->cpu);
	if (thread->state == STATE_RUNNING) {
		thread->switches += row->change != SWITCH_EXITED;
		thread->preemptions += row->change == SWITCH_PREEMPTED;
		note_cpu(states, thread, row->cpu);
		if (states->keeps_stays)
			vec_push(&states->stays, { .end = time,
						   .asleep = thread->stay.asleep,
						   .delay = thread->stay.delay,
						   .ran = time - thread->since,
						   .tid = row->tid,
						   .waker = thread->stay.waker,
						   .cpu = thread->cpu,
						   .change = row->change });
	}
	enter(states, thread, next[row->change], time);
}

static void note_wakeup(struct thread_life *thread, u32 waker, u64 time)
{
	thread->wake_came_early = !is_off(thread);
	if (thread->woken)
		return;
	thread->waker = waker;
	if (is_off(thread))
		thread->woken = time;
}

static void note_sighting(struct thread_life *thread, u64 sighting)
{
	if (is_off(thread))
		thread->sighting = sighting;
	else
		credit_site(thread, sighting, 0);
}

static void take_switch(struct states *states, const struct switch_row *row)
{
	if (!row->tid || row->tid == UINT32_MAX || row->change >= SWITCH_CHANGES)
		return;
	struct thread_life *thread = hashmap_get(&states->threads, row->tid);
	u64 time = MAX(MAX(row->time, 1), states->last_time);

	states->last_time = time;
	if (!thread->born)
		*thread = (struct thread_life){
			.key = row->tid, .state = STATE_GONE, .born = time, .cpu = UNKNOWN_CPU
		};
	else if (thread->state == STATE_GONE && thread->since && row->change != SWITCH_BORN)
		return; /* the last steps of a thread that has exited */
	if (!states->first_time)
		states->first_time = time;
	if (row->change == SWITCH_IN) {
		switch_in(states, thread, time, row->cpu);
	} else if (row->change == SWITCH_BORN ||
		   (row->change == SWITCH_WOKEN && thread->state == STATE_GONE)) {
		enter(states, thread, STATE_WAITING, time);
	} else if (row->change == SWITCH_WOKEN) {
		states->saw_wakeups = true;
		note_wakeup(thread, row->detail, time);
	} else if (row->change == SWITCH_SEEN) {
		note_sighting(thread, row->detail);
	} else if (row->change < SWITCH_SLEPT) {
		switch_out(states, thread, row, time);
	} else if (is_off(thread)) {
		states->saw_delays = true;
		thread->reported = row->detail;
		if (row->change == SWITCH_WAITED_FOR_IO)
			thread->state = STATE_BLOCKED;
	}
}

static void take_cpu(struct states *states, const struct cpu_row *row)
{
	if (row->cpu >= UNKNOWN_CPU)
		return;
	while (states->nodes.count <= row->cpu)
		vec_push(&states->nodes, 0);
	states->nodes.items[row->cpu] = row->node;
}

static void take_totals(struct states *states, const struct totals_row *row)
{
	hashmap_get(&states->totals, row->tid)->row = *row;
}

static void take_rows(struct sink *sink, enum table_id table, const void *rows, size_t count)
{
	struct states *states = (struct states *)sink;

	for (size_t i = 0; i < count; i++) {
		if (table == TABLE_SWITCHES)
			take_switch(states, (const struct switch_row *)rows + i);
		else if (table == TABLE_CPUS)
			take_cpu(states, (const struct cpu_row *)rows + i);
		else if (table == TABLE_TOTALS)
			take_totals(states, (const struct totals_row *)rows + i);
	}
	if (table != TABLE_SWITCHES && table != TABLE_SAMPLES && table != TABLE_TOTALS)
		states->recording.sink.take(&states->recording.sink, table, rows, count);
}

void states_init(struct states *states, bool keeps_stays)
{
	*states = (struct states){ .sink = { take_rows }, .keeps_stays = keeps_stays };
	recording_init(&states->recording);
}

void move_time(struct thread_life *thread, enum thread_state from, enum thread_state to, u64 time)
{
	time = MIN(time, thread->time[from]);
	thread->time[from] -= time;
	thread->time[to] += time;
}

static void apply_totals(struct thread_life *thread, const struct totals_row *totals, bool polled)
{
	if (polled) { /* so far, its whole life has counted as waiting */
		move_time(thread, STATE_WAITING, STATE_RUNNING, totals->run_time);
		move_time(thread, STATE_WAITING, STATE_ASLEEP,
			  thread->time[STATE_WAITING] -
				  MIN(thread->time[STATE_WAITING], totals->wait_time));
		thread->switches = totals->sleeps + totals->preemptions;
		thread->preemptions = totals->preemptions;
	} else {
		move_time(thread, STATE_ASLEEP, STATE_WAITING,
			  totals->wait_time - MIN(totals->wait_time, thread->time[STATE_WAITING]));
	}
}

void states_finish(struct states *states)
{
	u64 end = MAX(states->last_time, recording_number(&states->recording, "end_time"));
	bool polled = equal(recording_text(&states->recording, "sched_source"), "proc");

	states->last_time = end;
	vec_each (thread, &states->threads) {
		const struct latest_totals *totals = hashmap_find(&states->totals, thread->key);

		if (is_off(thread))
			end_sleep(states, thread, end);
		enter(states, thread, STATE_GONE, end);
		/* Where only some wake-ups were traced, the others are taken to be like them. */
		if (thread->wakeups_seen >= ENOUGH_WAKEUPS)
			move_time(thread, STATE_ASLEEP, STATE_WAITING,
				  thread->wakeup_delay / thread->wakeups_seen *
					  thread->wakeups_unseen);
		if (totals)
			apply_totals(thread, &totals->row, polled);
	}
}

void states_free(struct states *states)
{
	vec_each (thread, &states->threads) {
		hashmap_free(&thread->delay_buckets);
		hashmap_free(&thread->sites);
		hashmap_free(&thread->wakers);
	}
	hashmap_free(&states->threads);
	hashmap_free(&states->totals);
	vec_free(&states->stays);
	vec_free(&states->nodes);
	recording_free(&states->recording);
}
