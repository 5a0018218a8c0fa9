// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arm64/spe_buffers.h"

#include "format/spe_packets.h"
#include "os/procfs.h"
#include "os/sysfs.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
	BUFFER_SIZE = 1 << 20,
	WATERMARK = 16 << 10,
	RING_SIZE = 16 << 10
};

struct draining {
	const struct spe_buffers *buffers;
	struct spe_buffer *buffer;
	void (*take)(void *context, struct sample *sample);
	void *context;
};

/* Writable, or the kernel would overwrite what we have not read. */
static bool map_buffer(struct spe_buffer *buffer, size_t wanted)
{
	struct perf_event_mmap_page *page = buffer->ring.page;

	for (buffer->size = MAX(wanted, 2 * (size_t)WATERMARK);
	     buffer->size >= 2 * (size_t)getpagesize(); buffer->size /= 2) {
		page->aux_offset = getpagesize() + buffer->ring.size;
		page->aux_size = buffer->size;
		buffer->bytes = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
				     buffer->fd, (off_t)page->aux_offset);
		if (buffer->bytes != MAP_FAILED)
			return true;
	}
	buffer->bytes = NULL;
	return false;
}

static bool map_buffers(struct spe_buffers *buffers, const struct stream *stream,
			struct error *error)
{
	vec_each (opened, &buffers->event->fds) {
		if (buffers->all.count && vec_last(&buffers->all)->cpu == opened->cpu) {
			ioctl(opened->fd, PERF_EVENT_IOC_SET_OUTPUT, vec_last(&buffers->all)->fd);
			continue;
		}

		struct spe_buffer *buffer =
			vec_push(&buffers->all, { .cpu = opened->cpu, .fd = opened->fd });

		buffer->midr = sysfs_number(
			0, "%s/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1",
			stream->scope->root, buffer->cpu);
		if (!ring_map(&buffer->ring, buffer->fd, RING_SIZE) ||
		    !map_buffer(buffer, stream_ring_size(BUFFER_SIZE, stream->cpus.count)))
			return fail_errno(error,
					  "cannot lock memory for its buffers (raise `ulimit -l`)");
	}
	return true;
}

/*
 * Timestamps count another clock than ours. But a piece is announced as it ends, so its last
 * timestamp is about the time of the announcement; and it ends whenever its thread leaves the CPU.
 */
static void take_piece(const struct draining *draining, const u8 *bytes, size_t size,
		       const struct perf_sample *trailer)
{
	const struct spe_buffer *buffer = draining->buffer;
	const struct time_conversion scale = { .shift = buffer->ring.page->time_shift,
					       .multiplier = buffer->ring.page->time_mult };
	struct spe_decoder decoder = spe_decoder_over(bytes, size, buffer->midr);
	AUTO_VEC VEC(struct sample) samples = { 0 };
	u32 last_tid = 0, last_pid = 0;

	for (struct sample sample; spe_next(&decoder, &sample);)
		vec_push(&samples, sample);
	vec_each (sample, &samples) {
		u64 stamp = sample->time, newest = vec_last(&samples)->time;

		if (draining->buffers->follows_threads || !sample->tid) {
			sample->pid = draining->buffers->follows_threads ? trailer->pid : 0;
			sample->tid = draining->buffers->follows_threads ? trailer->tid : 0;
		} else {
			sample->pid = last_pid =
				sample->tid == last_tid ? last_pid : process_of_thread(sample->tid);
			last_tid = sample->tid;
		}
		sample->cpu = buffer->cpu;
		sample->time =
			trailer->time -
			MIN(trailer->time, convert_time(&scale, newest - MIN(stamp, newest)));
		draining->take(draining->context, sample);
	}
}

static void take_announcement(void *context, const struct perf_event_header *record)
{
	const struct draining *draining = context;
	struct spe_buffer *buffer = draining->buffer;
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	u64 offset = cursor_u64(&in), size = cursor_u64(&in), flags = cursor_u64(&in);
	AUTO_VEC byte_vec piece = { 0 };
	struct perf_sample trailer;

	if (record->type != PERF_RECORD_AUX || size > buffer->size ||
	    !parse_trailer(&draining->buffers->event->layout, record, &trailer))
		return;

	size_t start = offset % buffer->size, before_end = MIN(size, buffer->size - start);

	vec_append(&piece, buffer->bytes + start, before_end);
	vec_append(&piece, buffer->bytes, size - before_end);
	__atomic_store_n(&buffer->ring.page->aux_tail, offset + size, __ATOMIC_RELEASE);
	if (size)
		take_piece(draining, piece.items, size, &trailer);
	/* The kernel turns the event off when its buffer fills. */
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		stream_enable(draining->buffers->event, true);
}

static void drain_buffers(void *state, void (*take)(void *context, struct sample *sample),
			  void *context)
{
	struct spe_buffers *buffers = state;

	vec_each (buffer, &buffers->all)
		ring_drain(&buffer->ring, take_announcement,
			   &(struct draining){ buffers, buffer, take, context });
}

static void close_buffers(void *state)
{
	struct spe_buffers *buffers = state;

	vec_each (buffer, &buffers->all) {
		if (buffer->bytes)
			munmap((void *)buffer->bytes, buffer->size);
		ring_unmap(&buffer->ring);
	}
	vec_free(&buffers->all);
	free(buffers);
}

static void *open_buffers(const struct stream *stream, const struct stream_event *event,
			  struct error *error)
{
	struct spe_buffers *buffers = NEW(struct spe_buffers);

	buffers->event = event;
	buffers->follows_threads = !stream->scope->whole_cpus;
	if (map_buffers(buffers, stream, error))
		return buffers;
	close_buffers(buffers);
	return NULL;
}

const struct aux_reader spe_reader = { WATERMARK, open_buffers, drain_buffers, close_buffers };
