// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arm64/spe_buffers.h"

#include "format/spe_packets.h"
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

size_t spe_buffer_size(size_t wanted, size_t page_size)
{
	return MAX(wanted, 2 * MAX((size_t)WATERMARK, page_size));
}

/* Writable, or the kernel would overwrite what we have not read. */
static bool map_buffer(struct spe_buffer *buffer, size_t wanted)
{
	struct perf_event_mmap_page *page = buffer->ring.page;

	for (buffer->size = spe_buffer_size(wanted, getpagesize());
	     buffer->size >= 2 * (size_t)getpagesize(); buffer->size /= 2) {
		page->aux_offset = getpagesize() + buffer->ring.size;
		page->aux_size = buffer->size;
		buffer->bytes = mmap(nullptr, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED,
				     buffer->fd, (off_t)page->aux_offset);
		if (buffer->bytes != MAP_FAILED)
			return true;
	}
	buffer->bytes = nullptr;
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
		    !map_buffer(buffer, stream_ring_size(stream, BUFFER_SIZE)))
			return fail_errno(error,
					  "cannot lock memory for its buffers (raise `ulimit -l`)");
	}
	return true;
}

/* The first thread to leave the CPU at that time or later, or else the one that has it now. */
static struct spe_turn turn_at(const struct spe_buffer *buffer, u64 time,
			       const struct perf_sample *announcement)
{
	size_t at = vec_partition_point(&buffer->turns, turn, turn->end < time);

	if (at < buffer->turns.count)
		return buffer->turns.items[at];
	return (struct spe_turn){ time, announcement->pid, announcement->tid };
}

/*
 * Timestamps count another clock than ours. But a piece is announced as it ends, so its last
 * timestamp is about the time of the announcement.
 */
static void take_piece(const struct draining *draining, const u8 *bytes, size_t size,
		       const struct perf_sample *trailer)
{
	const struct spe_buffer *buffer = draining->buffer;
	const struct time_conversion scale = { .shift = buffer->ring.page->time_shift,
					       .multiplier = buffer->ring.page->time_mult };
	struct spe_decoder decoder = spe_decoder_over(bytes, size, buffer->midr);
	AUTO_VEC VEC(struct sample) samples = {};

	for (struct sample sample; spe_next(&decoder, &sample);)
		vec_push(&samples, sample);
	vec_each (sample, &samples) {
		u64 stamp = sample->time, newest = vec_last(&samples)->time;
		u64 age = convert_time(&scale, newest - MIN(stamp, newest));

		sample->time = trailer->time - MIN(trailer->time, age);

		struct spe_turn turn = turn_at(buffer, sample->time, trailer);

		/* The trace names threads only for root, and then by their ids on the host. */
		sample->pid = turn.pid;
		sample->tid = turn.tid;
		sample->cpu = buffer->cpu;
		draining->take(draining->context, sample);
	}
}

static void take_announcement(const struct draining *draining,
			      const struct perf_event_header *record,
			      const struct perf_sample *trailer)
{
	struct spe_buffer *buffer = draining->buffer;
	struct cursor in = cursor_over(record + 1, record->size - sizeof(*record));
	u64 offset = cursor_u64(&in), size = cursor_u64(&in), flags = cursor_u64(&in);
	AUTO_VEC byte_vec piece = {};

	if (size > buffer->size)
		return;

	size_t start = offset % buffer->size, before_end = MIN(size, buffer->size - start);

	vec_append(&piece, buffer->bytes + start, before_end);
	vec_append(&piece, buffer->bytes, size - before_end);
	__atomic_store_n(&buffer->ring.page->aux_tail, offset + size, __ATOMIC_RELEASE);
	if (size)
		take_piece(draining, piece.items, size, trailer);
	buffer->turns.count = 0;
	/* The kernel turns the event off when its buffer fills. */
	if (flags & PERF_AUX_FLAG_TRUNCATED)
		stream_enable(draining->buffers->event, true);
}

static void take_record(void *context, const struct perf_event_header *record)
{
	const struct draining *draining = context;
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct perf_sample trailer;

	if (!parse_trailer(&draining->buffers->event->layout, record, &trailer))
		return;
	if (record->type == PERF_RECORD_AUX)
		take_announcement(draining, record, &trailer);
	else if (is_switch && (record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		vec_push(&draining->buffer->turns, { trailer.time, trailer.pid, trailer.tid });
}

static void drain_buffers(void *state, void (*take)(void *context, struct sample *sample),
			  void *context)
{
	struct spe_buffers *buffers = state;

	vec_each (buffer, &buffers->all)
		ring_drain(&buffer->ring, take_record,
			   &(struct draining){ buffers, buffer, take, context });
}

static void close_buffers(void *state)
{
	struct spe_buffers *buffers = state;

	vec_each (buffer, &buffers->all) {
		if (buffer->bytes)
			munmap((void *)buffer->bytes, buffer->size);
		ring_unmap(&buffer->ring);
		vec_free(&buffer->turns);
	}
	vec_free(&buffers->all);
	free(buffers);
}

static void *open_buffers(const struct stream *stream, const struct stream_event *event,
			  struct error *error)
{
	struct spe_buffers *buffers = NEW(struct spe_buffers);

	buffers->event = event;

	if (map_buffers(buffers, stream, error))
		return buffers;
	close_buffers(buffers);
	return nullptr;
}

/* Between two threads with inherited events, the kernel switches without ending the piece. */
static void prepare(struct perf_event_attr *attr)
{
	attr->aux_watermark = WATERMARK;
	attr->context_switch = 1;
}

const struct aux_reader spe_reader = { prepare, open_buffers, drain_buffers, close_buffers };
