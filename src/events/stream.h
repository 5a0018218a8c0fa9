// SPDX-License-Identifier: GPL-2.0-or-later
/* Sampling events over a scope, sharing one ring per CPU, read back in order of time. */
#pragma once

#include "events/family.h"
#include "events/ring.h"
#include "format/perf_record.h"
#include "os/scope.h"
#include "util/hashmap.h"

/* Every event of a stream has these, so that records can be ordered before they are parsed. */
#define STREAM_SAMPLE_TYPE                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU)

struct opened_event {
	int fd;
	u32 cpu, tid;
};

/* One event, open on every CPU and thread of the scope. Its owner keeps it at one address. */
struct stream_event {
	void (*deliver)(struct stream_event *event, const struct perf_sample *sample);
	struct record_layout layout;
	VEC(struct opened_event) fds; /* by CPU */
};

struct stream_request {
	struct perf_event_attr attr;
	bool enabled;	     /* from the start; else from stream_enable() */
	const u32_vec *cpus; /* only these of the scope's, unless nullptr or empty */
	const struct stream_event *leader;
	bool whole_cpus; /* whatever the scope */
	bool own_rings;	 /* which the caller maps and reads */
	u32 tid;	 /* only this thread and those that it starts, unless 0 */
};

struct stream_source {
	u64 key; /* the kernel's id of one descriptor */
	struct stream_event *event;
};

struct stream_cpu {
	u32 id;
	int fd; /* owns the ring */
	struct ring ring;
};

struct waiting_record {
	u64 time;
	size_t offset;
};

struct stream {
	const struct scope *scope;
	int wake_fd; /* readable when a ring is filling up */
	size_t ring_size, ring_budget;
	u32_vec threads;
	struct family family; /* set up if whole CPUs are observed for a narrower scope */
	VEC(struct stream_cpu) cpus;
	HASHMAP(struct stream_source) sources;
	struct stream_event sideband, ring_holder;
	byte_vec batch;
	VEC(struct waiting_record) waiting;
	u64 next_cpuset_check;
};

/* Starts following tasks and mappings, with about `ring_size` bytes for each CPU. */
bool stream_open(struct stream *stream, const struct scope *scope, size_t ring_size,
		 struct error *error);
/* The first step of stream_open(), which opens no event. */
void stream_init(struct stream *stream, const struct scope *scope, size_t ring_size);
/* Maps the rings through idle events, on CPUs or on ourselves, so that all other events can come
 * and go. */
bool stream_hold_rings(struct stream *stream, bool whole_cpus, struct error *error);
/*
 * The second step. With `whole_cpus`, which needs privilege, it costs the scope's threads nothing,
 * and the stream leaves out what other processes do.
 */
bool stream_follow_tasks(struct stream *stream, bool whole_cpus, struct error *error);
/* Whether it follows a narrower scope on whole CPUs, which further events may then do too. */
static inline bool stream_filters_cpus(const struct stream *stream)
{
	return stream->family.scope != nullptr;
}
/* Makes an event tell of tasks and mappings too. */
void stream_ask_for_tasks(struct perf_event_attr *attr);
/* The size of a further ring for each CPU, so that all of them together stay bounded. */
size_t stream_ring_size(const struct stream *stream, size_t wanted);
/* On failure error->code is the kernel's errno, and the event must still be removed. */
bool stream_add(struct stream *stream, struct stream_event *event,
		const struct stream_request *request, struct error *error);
/* Adds an event that gives the sink a row for each context switch. It needs no privilege. */
bool stream_add_switches(struct stream *stream, struct stream_event *event, bool enabled,
			 struct error *error);
void stream_enable(const struct stream_event *event, bool enabled);
/*
 * Adds an event on one thread, whichever CPU it is on, with a ring to collect and unmap.
 * `ring` is nullptr for an event that gives no records.
 */
bool stream_add_with_ring(struct stream *stream, struct stream_event *event,
			  const struct stream_request *request, struct ring *ring,
			  size_t ring_size);
/* Lets the stream read an event that was opened elsewhere, once stream_collect() sees its ring. */
void stream_adopt(struct stream *stream, struct stream_event *event, struct opened_event opened);
void stream_collect(struct stream *stream, struct ring *ring);
/* Delivers samples to their events, and tasks, mappings, losses and facts to the sink. */
void stream_drain(struct stream *stream, struct sink *sink);
/* Closes the event's descriptors. Its collected records can still be read, until it is removed. */
void stream_close_event(struct stream_event *event);
void stream_remove(struct stream *stream, struct stream_event *event);
void stream_close(struct stream *stream);
