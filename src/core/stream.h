// SPDX-License-Identifier: GPL-2.0-or-later
/* Sampling events over a scope, sharing one ring per CPU, read back in order of time. */
#pragma once

#include "core/ring.h"
#include "core/scope.h"
#include "core/table.h"
#include "format/perf_record.h"

/* Every event of a stream has these, so that records can be ordered before they are parsed. */
#define STREAM_SAMPLE_TYPE                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU)

/* One event, open on every CPU and thread of the scope. Its owner keeps it at one address. */
struct stream_event {
	struct record_layout layout;
	int tag; /* the owner's */
	VEC(int) fds;
};

struct stream_source {
	u64 key; /* the kernel's id of one descriptor */
	const struct stream_event *event;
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
	size_t ring_size;
	u32_vec threads;
	VEC(struct stream_cpu) cpus;
	TABLE(struct stream_source) sources;
	struct stream_event sideband;
	byte_vec batch;
	VEC(struct waiting_record) waiting;
};

struct stream_reader {
	struct sink *sink; /* takes tasks, mappings and losses */
	void *context;
	void (*sample)(void *context, const struct stream_event *event,
		       const struct perf_sample *sample);
};

/* Starts following tasks and mappings, with about `ring_size` bytes for each CPU. */
bool stream_open(struct stream *stream, const struct scope *scope, size_t ring_size,
		 struct error *error);
/* Whether this many further events would fit the budget for descriptors. */
bool stream_has_room(const struct stream *stream, size_t events);
/* The size of each ring, so that all of them together stay bounded. */
size_t stream_ring_size(size_t wanted, size_t cpus);
/* An `enabled` event starts with the stream, the others with stream_enable(). */
bool stream_add(struct stream *stream, struct stream_event *event, struct perf_event_attr attr,
		bool enabled, struct error *error);
void stream_enable(const struct stream_event *event, bool enabled);
/* Lets the stream read an event that was opened elsewhere, once stream_collect() sees its ring. */
void stream_adopt(struct stream *stream, struct stream_event *event, int fd);
void stream_collect(struct stream *stream, struct ring *ring);
void stream_drain(struct stream *stream, const struct stream_reader *reader);
/* Closes the event's descriptors. Its collected records can still be read, until it is removed. */
void stream_close_event(struct stream_event *event);
void stream_remove(struct stream *stream, struct stream_event *event);
void stream_close(struct stream *stream);
