// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/perf/visits.h"

#include "events/event.h"
#include "os/procfs.h"

enum {
	/* A timer that new threads inherit needs a descriptor for each CPU. */
	INHERITED_DESCRIPTORS = 64,
	MIN_PARENTS = 2,
	THREAD_RING_SIZE = 8 << 10
};

#define PARENT_MEMORY (2 * SECOND)
#define TIME_PER_THREAD (2 * MILLISECOND)
#define MAX_LENGTH (10 * MILLISECOND)

static size_t thread_ring_size(const struct visit *visit)
{
	return MAX(MAX(THREAD_RING_SIZE, 4 * visit->source->timer_stack_size),
		   (size_t)getpagesize());
}

static size_t most_threads(const struct visit *visit)
{
	size_t rings =
		visit->source->stream.ring_budget / (thread_ring_size(visit) + getpagesize());
	size_t rings_per_thread = 1 + companions_count_rings(&visit->companions);

	return MAX(MIN(rings, event_descriptor_budget() / 2) / rings_per_thread, 1);
}

static void add_thread(struct visit *visit, u32 tid, bool passes_timer_on, u64 period)
{
	vec_push(&visit->threads, { .timer = stopper_of_timer(visit->source, period),
				    .tid = tid,
				    .passes_timer_on = passes_timer_on });
}

struct running_thread {
	u32 tid;
	u64 time; /* that it can be expected to run, beside the others */
};

typedef VEC(struct running_thread) thread_vec;

/*
 * If there are too many, a thread's chance is in proportion to how long it ran, and its samples
 * stand for those of the threads left out. The marks move from visit to visit.
 */
static void choose_among(struct visit *visit, const thread_vec *running)
{
	u64 total = 0, step = 1;

	vec_each (thread, running)
		total += thread->time;
	if (running->count > most_threads(visit))
		step = total / most_threads(visit) + 1;

	u64 past_mark = hash_bytes(&visit->number, sizeof(visit->number)) % step;

	vec_each (each, running) {
		u64 time = each->time;

		past_mark += time;
		if (past_mark >= step)
			add_thread(visit, each->tid, false, BURST_PERIOD * MAX(step, time) / time);
		past_mark %= step;
	}
}

/* How many threads may pass their timers on to those that they start. */
static size_t most_parents(const struct census *census, size_t cpus, u64 time)
{
	/* Only inheriting catches brief threads, and their copies end with them. */
	bool threads_end = census->last_exit && time < census->last_exit + PARENT_MEMORY;

	if (cpus > MAX_CPUS_TO_INHERIT && !threads_end)
		return 0;
	return MAX(INHERITED_DESCRIPTORS / cpus, MIN_PARENTS);
}

static void choose_threads(struct visit *visit, const struct census *census)
{
	AUTO_VEC thread_vec running = {};
	size_t cpus = visit->source->stream.cpus.count;
	u64 time = now();
	size_t parents = most_parents(census, cpus, time);
	bool are_few = census->threads.count <= parents;
	/* If most wait for a CPU, those that have just run are no likelier to run next. */
	bool take_turns = !are_few && runnable_threads() > MAX(census->threads.count / 2, 2 * cpus);

	vec_each (thread, &census->threads) {
		bool is_parent = thread->spawned && time < thread->spawned + PARENT_MEMORY;

		if (are_few || (is_parent && visit->threads.count < parents))
			add_thread(visit, thread->key, true, BURST_PERIOD);
		else if (take_turns)
			vec_push(&running, { thread->key, SECOND });
		else if (thread->recent_time)
			vec_push(&running, { thread->key, thread->recent_time });
	}
	choose_among(visit, &running);
}

/* It fails if the thread has ended since the census, which leaves the thread out. */
static void open_timer(struct visit *visit, struct visited_thread *thread)
{
	struct stream *stream = &visit->source->stream;
	struct stream_request request = { .attr = timer_attr(visit->source, BURST_PERIOD),
					  .tid = thread->tid };
	struct error ignored;

	if (!stream->sideband.fds.count)
		stream_ask_for_tasks(&request.attr);
	if (thread->passes_timer_on)
		stream_add(stream, &thread->timer.event, &request, &ignored);
	else
		stream_add_with_ring(stream, &thread->timer.event, &request, &thread->ring,
				     thread_ring_size(visit));
}

static void open_companions(struct visit *visit, const struct visited_thread *thread)
{
	if (thread->passes_timer_on)
		companions_open_on_parent(&visit->companions, thread->tid);
	else
		companions_open_on_thread(&visit->companions, thread->tid,
					  (double)thread->timer.period / BURST_PERIOD,
					  thread_ring_size(visit));
}

void visit_begin(struct visit *visit, const struct census *census)
{
	visit_free(visit);
	visit->number++;
	choose_threads(visit, census);
	vec_each (thread, &visit->threads)
		open_timer(visit, thread);
	vec_each (thread, &visit->threads)
		open_companions(visit, thread);
	/* Opening is slow, and the samples should show what the threads do at the same time. */
	vec_each (thread, &visit->threads)
		stream_enable(&thread->timer.event, true);
	companions_enable(&visit->companions, true);
	visit->is_open = true;
}

u64 visit_length(const struct visit *visit)
{
	size_t threads_per_cpu = visit->threads.count / visit->source->stream.cpus.count;

	return MIN(TIME_PER_THREAD * MAX(threads_per_cpu, 1), MAX_LENGTH);
}

void visit_collect(struct visit *visit)
{
	vec_each (thread, &visit->threads)
		stream_collect(&visit->source->stream, &thread->ring);
	companions_collect(&visit->companions);
}

void visit_end(struct visit *visit)
{
	if (!visit->is_open)
		return;
	vec_each (thread, &visit->threads)
		stream_enable(&thread->timer.event, false);
	companions_enable(&visit->companions, false);
	visit_collect(visit);
	companions_end_visit(&visit->companions);
	vec_each (thread, &visit->threads) {
		ring_unmap(&thread->ring);
		stream_close_event(&thread->timer.event);
	}
	visit->is_open = false;
}

void visit_free(struct visit *visit)
{
	visit_end(visit);
	companions_forget_visit(&visit->companions);
	vec_each (thread, &visit->threads)
		stream_remove(&visit->source->stream, &thread->timer.event);
	vec_free(&visit->threads);
}
