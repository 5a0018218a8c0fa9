// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/stream.h"

#include "events/event.h"
#include "events/ring_budget.h"
#include "format/order.h"
#include "util/clock.h"
#include "util/cursor.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

enum {
	MIN_RING_SIZE = 16 << 10,
	/* Events that ask for a ring this large have large records, or very many. */
	LARGE_RING_SIZE = 1 << 20,
	/* Beyond this many descriptors for one event, it is opened on whole CPUs if that is
	 * allowed. */
	MANY_DESCRIPTORS = 1024
};

#define ANY_CPU UINT32_MAX
#define CPUSET_CHECK_INTERVAL SECOND

static const struct record_layout common_layout = { .sample_type = STREAM_SAMPLE_TYPE,
						    .has_trailer = true };

void stream_adopt(struct stream *stream, struct stream_event *event, struct opened_event opened)
{
	u64 id = 0;

	ioctl(opened.fd, PERF_EVENT_IOC_ID, &id);
	hashmap_get(&stream->sources, id)->event = event;
	vec_push(&event->fds, opened);
}

static void wake_for(const struct stream *stream, int fd)
{
	/* Edge-triggered, because the descriptor hangs up for good when its thread exits. */
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };

	epoll_ctl(stream->wake_fd, EPOLL_CTL_ADD, fd, &wake);
}

static bool join_ring(struct stream *stream, struct stream_cpu *cpu, int fd, struct error *error)
{
	if (cpu->ring.page)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->fd) == 0 ||
		       fail_errno(error, "cannot share a perf ring");
	if (!ring_map(&cpu->ring, fd, stream->ring_size))
		return event_explain(error, errno, stream->scope->root, false);
	cpu->fd = fd;
	wake_for(stream, fd);
	return true;
}

size_t stream_ring_size(const struct stream *stream, size_t wanted)
{
	size_t least = wanted >= LARGE_RING_SIZE ? 2 * MIN_RING_SIZE : MIN_RING_SIZE;

	return ring_size_within(stream->ring_budget, stream->cpus.count, wanted, least);
}

static int leader_fd(const struct stream_event *leader, u32 cpu, u32 tid)
{
	for (size_t i = 0; leader && i < leader->fds.count; i++)
		if (leader->fds.items[i].cpu == cpu && leader->fds.items[i].tid == tid)
			return leader->fds.items[i].fd;
	return -1;
}

static struct perf_event_attr with_stream_fields(struct perf_event_attr attr)
{
	attr.sample_type |= STREAM_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	return attr;
}

static bool takes_whole_cpus(const struct stream *stream, const struct stream_request *request)
{
	/* A program that has yet to start may well have a thread for each CPU. */
	size_t threads =
		scope_is_attached(stream->scope) ? stream->threads.count : stream->cpus.count;
	bool is_dear = stream->cpus.count * threads > MANY_DESCRIPTORS;

	return request->whole_cpus || stream->scope->whole_cpus ||
	       (stream_filters_cpus(stream) && is_dear && !request->tid && !request->own_rings);
}

static bool check_room(const struct stream *stream, size_t threads, struct error *error)
{
	if (stream->sources.count + stream->cpus.count * threads <= event_descriptor_budget())
		return true;
	error_set(error, EMFILE,
		  "perf events for %zu threads on %zu CPUs would need more than %zu descriptors",
		  threads, stream->cpus.count, event_descriptor_budget());
	return false;
}

bool stream_add(struct stream *stream, struct stream_event *event,
		const struct stream_request *request, struct error *error)
{
	const struct scope *scope = stream->scope;
	bool whole_cpus = takes_whole_cpus(stream, request);
	bool at_exec = !whole_cpus && !scope_is_attached(scope);
	u32 only_thread = whole_cpus ? (u32)-1 : request->tid;
	const u32_vec one = { &only_thread, 1, 1 };
	const u32_vec *threads = only_thread ? &one : &stream->threads;
	struct perf_event_attr attr = with_stream_fields(request->attr);
	bool lacks_cpu = false;

	if (!check_room(stream, threads->count, error))
		return false;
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
			lacks_cpu |= fd < 0 && errno == ENODEV;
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
	if (lacks_cpu && !event->fds.count)
		return event_explain(error, ENODEV, scope->root, false);
	if (request->enabled && !at_exec)
		stream_enable(event, true);
	return true;
}

bool stream_add_with_ring(struct stream *stream, struct stream_event *event,
			  const struct stream_request *request, struct ring *ring, size_t ring_size)
{
	struct perf_event_attr attr = with_stream_fields(request->attr);
	AUTO_CLOSE int fd = event_open(&attr, (pid_t)request->tid, -1,
				       leader_fd(request->leader, ANY_CPU, request->tid));

	if (fd < 0 || (ring && !ring_map(ring, fd, ring_size)))
		return false;
	wake_for(stream, fd);
	event->layout = record_layout_of(&attr);
	stream_adopt(stream, event, (struct opened_event){ take_fd(&fd), ANY_CPU, request->tid });
	return true;
}

void stream_init(struct stream *stream, const struct scope *scope, size_t ring_size)
{
	*stream = (struct stream){
		.scope = scope,
		.wake_fd = epoll_create1(EPOLL_CLOEXEC),
		.ring_budget = ring_budget(scope->root,
					   MAX(scope->topology.cpus.count, scope->cpus.count)),
	};
	vec_each (cpu, &scope->cpus)
		vec_push(&stream->cpus, { .id = *cpu });
	stream->ring_size = stream_ring_size(stream, ring_size);
	scope_threads(scope, &stream->threads);
}

bool stream_hold_rings(struct stream *stream, bool whole_cpus, struct error *error)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	vec_each (cpu, &stream->cpus) {
		int fd = event_open(&attr, whole_cpus ? -1 : 0, (int)cpu->id, -1);

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0)
			return event_explain(error, errno, stream->scope->root,
					     stream->scope->whole_cpus);
		vec_push(&stream->ring_holder.fds, { .fd = fd });
		if (!join_ring(stream, cpu, fd, error))
			return false;
	}
	return stream->ring_holder.fds.count ||
	       event_explain(error, ENODEV, stream->scope->root, false);
}

void stream_ask_for_tasks(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->mmap_data = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
}

bool stream_follow_tasks(struct stream *stream, bool whole_cpus, struct error *error)
{
	struct stream_request request = {
		.attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY),
		.enabled = true,
		.whole_cpus = whole_cpus,
	};

	stream_ask_for_tasks(&request.attr);
	if (!stream_add(stream, &stream->sideband, &request, error))
		return false;
	if (whole_cpus && !stream->scope->whole_cpus)
		family_init(&stream->family, stream->scope);
	return true;
}

bool stream_open(struct stream *stream, const struct scope *scope, size_t ring_size,
		 struct error *error)
{
	stream_init(stream, scope, ring_size);
	return stream_follow_tasks(stream, false, error);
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
	struct stream *stream = context;
	struct perf_sample fields;

	(record->type == PERF_RECORD_SAMPLE ? parse_sample : parse_trailer)(&common_layout, record,
									    &fields);
	vec_push(&stream->waiting, { fields.time, stream->batch.count });
	vec_append(&stream->batch, record, record->size);
}

void stream_collect(struct stream *stream, struct ring *ring)
{
	if (ring->page)
		ring_drain(ring, keep_record, stream);
}

struct family_filter {
	struct sink sink;
	struct family *family;
	struct sink *out;
};

static void filter_row(struct sink *sink, enum table_id table, const void *row,
		       [[maybe_unused]] size_t count)
{
	struct family_filter *filter = (struct family_filter *)sink;

	/* A record makes one row. */
	if (family_take(filter->family, table, row))
		sink_put(filter->out, table, row);
}

static void dispatch(struct stream *stream, const u8 *record, struct sink *sink)
{
	struct perf_event_header header = record_header(record);

	if (header.type != PERF_RECORD_SAMPLE) {
		struct family_filter filter = { { filter_row }, &stream->family, sink };

		translate_sideband(&common_layout, record, &filter.sink);
		return;
	}
	struct cursor body = cursor_over(record + sizeof(header), header.size - sizeof(header));
	const struct stream_source *source = hashmap_find(&stream->sources, cursor_u64(&body));
	struct perf_sample sample;

	if (source && parse_sample(&source->event->layout, record, &sample) &&
	    family_has(&stream->family, sample.pid))
		source->event->deliver(source->event, &sample);
}

/* A container can be given more CPUs while it runs. We have no events on those. */
static void check_cpuset(struct stream *stream, u64 time, struct sink *sink)
{
	if (time < stream->next_cpuset_check)
		return;
	stream->next_cpuset_check = time + CPUSET_CHECK_INTERVAL;
	if (!scope_has_gained_cpus(stream->scope))
		return;
	stream->next_cpuset_check = UINT64_MAX;
	sink_fact(sink, "blind_spot",
		  "The program's cpuset grew during the run, and the new CPUs were not observed.",
		  0);
}

void stream_drain(struct stream *stream, struct sink *sink)
{
	/* A record newer than this may have an older one behind it, in a ring already read. */
	u64 horizon = now();
	struct epoll_event wakes[64];
	AUTO_VEC byte_vec later = {};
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
	check_cpuset(stream, horizon, sink);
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
	stream_close_event(&stream->ring_holder);
	family_free(&stream->family);
	close_at(&stream->wake_fd);
	vec_free(&stream->cpus);
	vec_free(&stream->threads);
	hashmap_free(&stream->sources);
	vec_free(&stream->batch);
	vec_free(&stream->waiting);
}
