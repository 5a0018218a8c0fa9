// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An ordinary user's sampling events besides the timer.
 *
 * At first every thread inherits a copy of each for every CPU. Once the timer runs only in visits
 * to the threads that are busy, these events move too: they are opened and closed along with it.
 */
#pragma once

#include "events/stream.h"

/* Its owner keeps it at one address. */
struct companion {
	struct stream_event *event;
	struct stream_request request; /* as the kernel accepted it */
	/* Each occurrence may matter, so it moves only if its copies would be far too many. */
	bool is_exhaustive;
	bool has_moved;
	bool has_visited; /* its samples are now those of visits */
	int idle_fd;	  /* once it has moved */
};

struct thread_weight {
	u32 key; /* tid */
	double weight;
};

struct companions {
	struct stream *stream;
	VEC(struct companion *) all;
	bool timer_visits;
	size_t threads; /* of the program */
	/* Of the latest visit. */
	VEC(struct ring) rings;
	HASHMAP(struct thread_weight) weights;
};

/* Whether an event would move as soon as it was added. */
bool companions_would_move(const struct companions *companions, bool is_exhaustive);
/* The event is open. A group's members must all be, before its leader is added. */
void companions_add(struct companions *companions, struct companion *companion);
/* Says that the timer now runs in visits, and closes the inherited events that can join it. */
void companions_move(struct companions *companions, size_t threads);
/* How many rings they need on each thread of a visit. */
size_t companions_count_rings(const struct companions *companions);

/* Opens them on a thread that stands for `weight` threads. */
void companions_open_on_thread(struct companions *companions, u32 tid, double weight,
			       size_t ring_size);
/* Opens them on a thread and on those that it starts, with the CPUs' rings. */
void companions_open_on_parent(struct companions *companions, u32 tid);
void companions_enable(const struct companions *companions, bool enabled);
/* Hands the stream what is in their rings. */
void companions_collect(struct companions *companions);
/* Closes them. The samples that were collected can still be read, until the visit is forgotten. */
void companions_end_visit(struct companions *companions);
void companions_forget_visit(struct companions *companions);
/* How many threads a sample of this one stands for. */
double companions_weight(const struct companions *companions, u32 tid);

/* Lets go of all of them, so that their owners can free them. */
void companions_clear(struct companions *companions);
