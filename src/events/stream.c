// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/stream.h"

#include "events/event.h"
#include "format/order.h"
#include "util/clock.h"
#include "util/cursor.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

enum {
	ALL_RINGS_SIZE = 8 << 20,
	MIN_RING_SIZE = 16 << 10
};

void stream_adopt(struct stream *stream, struct stream_event *event, struct opened_event opened)
{
	u64 id = 0;

	ioctl(opened.fd, PERF_EVENT_IOC_ID, &id);
	hashmap_get(&stream->sources, id)->event = event;
	vec_push(&event->fds, opened);
}

static bool join_ring(struct stream *stream, struct stream_cpu *cpu, int fd, struct error *error)
{
	/* Edge-triggered, because the descriptor hangs up for good when its thread exits. */
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };

	if (cpu->ring.page)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) == 0 ||
		       fail_errno(error, "cannot share a perf ring");
	if (!ring_map(&cpu->ring, fd, stream->ring_size))
		return fail_errno(
			error,
			"cannot lock memory for perf events (raise `ulimit -l` or kernel.perf_event_mlock_kb)");
	cpu->fd = fd;
	epoll_ctl(stream->wake_fd, EPOLL_CTL_ADD, fd, &wake);
	return true;
}

bool stream_has_room(const struct stream *stream, size_t events)
{
	return stream->sources.count + events * stream->cpus.count * stream->threads.count <=
	       event_descriptor_budget();
}

size_t stream_ring_size(size_t wanted, size_t cpus)
{
	while (wanted > MIN_RING_SIZE && wanted * cpus > ALL_RINGS_SIZE)
		wanted /= 2;
	return wanted;
}

static int leader_fd(const struct stream_event *leader, u32 cpu, u32 tid)
{
	for (size_t i = 0; leader && i < leader->fds.count; i++)
		if (leader->fds.items[i].cpu == cpu && leader->fds.items[i].tid == tid)
			return leader->fds.items[i].fd;
	return -1;
}

bool stream_add(struct stream *stream, struct stream_event *event,
		const struct stream_request *request, struct error *error)
{
	const struct scope *scope = stream->scope;
	const u32_vec everything = { (u32[]){ -1 }, 1, 1 },
		      *threads = request->whole_cpus ? &everything : &stream->threads;
	bool whole_cpus = request->whole_cpus || scope->whole_cpus,
	     at_exec = !whole_cpus && !scope_is_attached(scope);
	struct perf_event_attr attr = request->attr;

	if (!stream_has_room(stream, 1)) {
		error_set(
			error, EMFILE,
			"perf events for %zu threads on %zu CPUs would need more than %zu descriptors",
			stream->threads.count, stream->cpus.count, event_descriptor_budget());
		return false;
	}
	attr.sample_type |= STREAM_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	attr.inherit = !whole_cpus;
	attr.enable_on_exec = request->enabled && at_exec;
	event->layout = record_layout_of(&attr);
	vec_each (cpu, &stream->cpus) {
		if (request->cpus && request->cpus->count && !u32_vec_has(request->cpus, cpu->id))
			continue;
		vec_each (tid, threads) {
			int fd = event_open(&attr, (pid_t)*tid, (int)cpu->id,
					    leader_fd(request->leader, cpu->id, *tid));

			/* The thread may have just exited, or the CPU gone offline. */
			if (fd < 0 && (errno == ESRCH || errno == ENODEV))
				continue;
			if (fd < 0)
				return event_explain(error, errno, scope->root,
						     whole_cpus || !attr.exclude_kernel);
			stream_adopt(stream, event, (struct opened_event){ fd, cpu->id, *tid });
			if (!request->own_rings && !join_ring(stream, cpu, fd, error))
				return false;
		}
	}
	if (request->enabled && !at_exec)
		stream_enable(event, true);
	return true;
}

bool stream_open(struct stream *stream, const struct scope *scope, size_t ring_size,
		 struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	*stream = (struct stream){ .scope = scope,
				   .wake_fd = epoll_create1(EPOLL_CLOEXEC),
				   .ring_size = stream_ring_size(ring_size, scope->cpus.count) };
	vec_each (cpu, &scope->cpus)
		vec_push(&stream->cpus, { .id = *cpu });
	scope_threads(scope, &stream->threads);
	attr.mmap = attr.mmap2 = attr.mmap_data = 1;
	attr.comm = attr.comm_exec = attr.task = 1;
	return stream_add(stream, &stream->sideband,
			  &(struct stream_request){ .attr = attr, .enabled = true }, error);
}

bool stream_add_switches(struct stream *stream, struct stream_event *event, bool enabled,
			 struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.context_switch = 1;
	return stream_add(stream, event,
			  &(struct stream_request){ .attr = attr, .enabled = enabled }, error);
}

void stream_enable(const struct stream_event *event, bool enabled)
{
	vec_each (opened, &event->fds)
		ioctl(opened->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void keep_record(void *context, const struct perf_event_header *record)
{
	static const struct record_layout common = { .sample_type = STREAM_SAMPLE_TYPE,
						     .has_trailer = true };
	struct stream *stream = context;
	struct perf_sample fields;

	(record->type == PERF_RECORD_SAMPLE ? parse_sample : parse_trailer)(&common, record,
									    &fields);
	vec_push(&stream->waiting, { fields.time, stream->batch.count });
	vec_append(&stream->batch, record, record->size);
}

void stream_collect(struct stream *stream, struct ring *ring)
{
	if (ring->page)
		ring_drain(ring, keep_record, stream);
}

static void dispatch(const struct stream *stream, const u8 *record, struct sink *sink)
{
	struct perf_event_header header = record_header(record);

	if (header.type != PERF_RECORD_SAMPLE) {
		translate_sideband(&stream->sideband.layout, record, sink);
		return;
	}
	struct cursor body = cursor_over(record + sizeof(header), header.size - sizeof(header));
	const struct stream_source *source = hashmap_find(&stream->sources, cursor_u64(&body));
	struct perf_sample sample;

	if (source && parse_sample(&source->event->layout, record, &sample))
		source->event->deliver(source->event, &sample);
}

void stream_drain(struct stream *stream, struct sink *sink)
{
	/* A record newer than this may have an older one behind it, in a ring already read. */
	u64 horizon = now();
	struct epoll_event wakes[64];
	AUTO_VEC byte_vec later = { 0 };
	size_t kept = 0;

	epoll_wait(stream->wake_fd, wakes, ARRAY_SIZE(wakes), 0);
	vec_each (cpu, &stream->cpus)
		stream_collect(stream, &cpu->ring);
	sort_by_time(stream->waiting.items, stream->waiting.count, sizeof(struct waiting_record),
		     offsetof(struct waiting_record, time));
	vec_each (waiting, &stream->waiting) {
		const u8 *record = stream->batch.items + waiting->offset;

		if (waiting->time <= horizon) {
			dispatch(stream, record, sink);
			continue;
		}
		stream->waiting.items[kept++] =
			(struct waiting_record){ waiting->time, later.count };
		vec_append(&later, record, record_header(record).size);
	}
	stream->waiting.count = kept;
	stream->batch.count = 0;
	vec_append(&stream->batch, later.items, later.count);
}

void stream_close_event(struct stream_event *event)
{
	vec_each (opened, &event->fds)
		close(opened->fd);
	vec_free(&event->fds);
}

void stream_remove(struct stream *stream, struct stream_event *event)
{
	stream_close_event(event);
	hashmap_remove_if(&stream->sources, source, source->event == event);
}

void stream_close(struct stream *stream)
{
	vec_each (cpu, &stream->cpus)
		ring_unmap(&cpu->ring);
	stream_close_event(&stream->sideband);
	close_at(&stream->wake_fd);
	vec_free(&stream->cpus);
	vec_free(&stream->threads);
	hashmap_free(&stream->sources);
	vec_free(&stream->batch);
	vec_free(&stream->waiting);
}
