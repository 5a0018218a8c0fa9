// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/companions.h"

#include "events/event.h"

enum {
	/* Each takes over a kilobyte of the kernel's memory. */
	MAX_INHERITED_COPIES = 32768
};

/* Whether the exhaustive events, with `added` more of them, would have too many copies. */
static bool has_too_many_copies(const struct companions *companions, size_t added)
{
	const struct stream *stream = companions->stream;
	size_t events = added;

	vec_each (companion, &companions->all)
		events += (*companion)->is_exhaustive;

	size_t copies = events * stream->cpus.count * companions->threads;

	/* A thread that is already running needs descriptors for its copies, and so do visits. */
	if (scope_is_attached(stream->scope))
		return copies > event_descriptor_budget() / 2;
	return copies > MAX_INHERITED_COPIES;
}

bool companions_would_move(const struct companions *companions, bool is_exhaustive)
{
	return companions->timer_visits && (!is_exhaustive || has_too_many_copies(companions, 1));
}

/*
 * The kernel sets up every CPU for the first event of a kind, and undoes that after the last. An
 * idle one on ourselves spares each visit that work.
 */
static void move(struct companion *companion)
{
	companion->idle_fd = event_open(&companion->request.attr, 0, -1, -1);
	stream_close_event(companion->event);
	companion->request.enabled = false;
	companion->has_moved = true;
}

void companions_move(struct companions *companions, size_t threads)
{
	companions->timer_visits = true;
	companions->threads = threads;

	bool moves_all = has_too_many_copies(companions, 0);

	vec_each (companion, &companions->all)
		if (!(*companion)->has_moved && (moves_all || !(*companion)->is_exhaustive))
			move(*companion);
}

void companions_add(struct companions *companions, struct companion *companion)
{
	vec_push(&companions->all, companion);
	if (companions->timer_visits)
		companions_move(companions, companions->threads);
}

/* A group's leader may be there only to lead. */
static bool gives_samples(const struct companion *companion)
{
	return companion->request.attr.sample_period != 0;
}

size_t companions_count_rings(const struct companions *companions)
{
	size_t count = 0;

	vec_each (companion, &companions->all)
		count += (*companion)->has_moved && gives_samples(*companion);
	return count;
}

/*
 * Each has a ring of its own, because older kernels let no hardware event share a thread's ring
 * with a software event. One that cannot be opened is left out, as when the thread has ended.
 */
void companions_open_on_thread(struct companions *companions, u32 tid, double weight,
			       size_t ring_size)
{
	hashmap_get(&companions->weights, tid)->weight = weight;
	vec_each (each, &companions->all) {
		struct companion *companion = *each;
		struct ring ring = {};

		if (!companion->has_moved)
			continue;
		companion->has_visited = true;
		companion->request.tid = tid;
		stream_add_with_ring(companions->stream, companion->event, &companion->request,
				     gives_samples(companion) ? &ring : nullptr, ring_size);
		if (ring.page)
			vec_push(&companions->rings, ring);
	}
}

void companions_open_on_parent(struct companions *companions, u32 tid)
{
	vec_each (each, &companions->all) {
		struct companion *companion = *each;
		struct error ignored;

		if (!companion->has_moved)
			continue;
		companion->has_visited = true;
		companion->request.tid = tid;
		stream_add(companions->stream, companion->event, &companion->request, &ignored);
	}
}

void companions_enable(const struct companions *companions, bool enabled)
{
	vec_each (companion, &companions->all)
		if ((*companion)->has_moved)
			stream_enable((*companion)->event, enabled);
}

void companions_collect(struct companions *companions)
{
	vec_each (ring, &companions->rings)
		stream_collect(companions->stream, ring);
}

void companions_end_visit(struct companions *companions)
{
	vec_each (ring, &companions->rings)
		ring_unmap(ring);
	vec_free(&companions->rings);
	vec_each (companion, &companions->all)
		if ((*companion)->has_moved)
			stream_close_event((*companion)->event);
}

void companions_forget_visit(struct companions *companions)
{
	hashmap_free(&companions->weights);
	vec_each (companion, &companions->all)
		if ((*companion)->has_moved)
			stream_remove(companions->stream, (*companion)->event);
}

double companions_weight(const struct companions *companions, u32 tid)
{
	const struct thread_weight *thread = hashmap_find(&companions->weights, tid);

	return thread ? thread->weight : 1;
}

void companions_clear(struct companions *companions)
{
	companions_end_visit(companions);
	companions_forget_visit(companions);
	vec_each (companion, &companions->all)
		if ((*companion)->has_moved)
			close_at(&(*companion)->idle_fd);
	vec_free(&companions->all);
}
