// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/perf/traps.h"

#include "events/event.h"
#include "events/ring_budget.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

enum {
	HIT_RECORD_SIZE = SHORT_STACK + 232,
	CALIBRATION_HITS = 9,
	RECOVERY_MICROSECONDS = 300,
	MIN_GROUP_RING_SIZE = 32 << 10
};

/* Starting a running thread's traps takes a call to its CPU. */
#define ARMING_TIME (5 * MICROSECOND)

static struct perf_event_attr trap_attr(const struct arch *arch, const struct trap *trap)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_BREAKPOINT, 0);
	bool watches = trap->origin == ORIGIN_WATCHPOINT;

	attr.bp_type = HW_BREAKPOINT_X;
	if (watches)
		attr.bp_type = trap->writes_only ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
	attr.bp_addr = trap->address;
	/* x86 wants the size of a long for an instruction. */
	attr.bp_len = watches || arch->instruction_alignment == 1 ? WATCH_WORD
								  : arch->instruction_alignment;
	attr.sample_period = 1;
	attr.sample_type = STREAM_SAMPLE_TYPE;
	attr.sample_id_all = 1;
	ask_for_state(arch, &attr, trap->on_own_stack ? 0 : SHORT_STACK);
	return attr;
}

u64 perf_trap_cost(const struct arch *arch)
{
	static volatile u64 watched;
	struct perf_event_attr attr =
		trap_attr(arch, &(struct trap){ .address = (uintptr_t)&watched,
						.origin = ORIGIN_WATCHPOINT });
	AUTO_CLOSE int fd = event_open(&attr, 0, -1, -1);
	AUTO_VEC u64_vec costs = {};
	struct ring ring = {};
	u64 hits = 0;

	if (fd < 0 || !ring_map(&ring, fd, (size_t)CALIBRATION_HITS * HIT_RECORD_SIZE))
		return 0;
	ioctl(fd, PERF_EVENT_IOC_REFRESH, CALIBRATION_HITS);
	for (int i = 0; i < CALIBRATION_HITS; i++) {
		u64 start = now();

		watched = start;
		vec_push(&costs, now() - start);
	}
	ring_unmap(&ring);
	/* Some hypervisors accept debug registers and never trap. */
	return read(fd, &hits, sizeof(hits)) == sizeof(hits) && hits ? median(&costs) : 0;
}

/*
 * Threads are armed one after another. Where traps are fast, one could use up its hits before the
 * last is armed, so it gets as many more as fit into its head start.
 */
static size_t hits_wanted(const struct perf_traps *self, const struct trap_group *group,
			  const struct trap *trap)
{
	return MIN(trap->hit_limit + group->head_start / MAX(self->hit_cost, 1), UINT8_MAX);
}

/* A hit that found no room in the ring would pass for a quiet moment. */
static size_t hits_with_room(const struct trap_group *group)
{
	return group->ring.size / HIT_RECORD_SIZE / (size_t)(group->end - group->first);
}

/* Leaves the trap ready, to start with its group. */
static void open_trap(struct perf_traps *self, struct trap_group *group, struct trap *trap,
		      int index, int *ring_fd)
{
	struct perf_event_attr attr = trap_attr(self->source->arch, trap);
	AUTO_CLOSE int fd = event_open(&attr, (pid_t)trap->tid, -1, group->leader_fd);
	size_t hits = hits_wanted(self, group, trap);
	size_t ring_size = (size_t)(group->end - group->first) * hits * HIT_RECORD_SIZE;

	if (fd < 0)
		return;
	if (*ring_fd < 0 && !ring_map(&group->ring, fd, MIN(ring_size, group->max_ring_size)))
		return;
	if (*ring_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring_fd))
		return;
	if (*ring_fd < 0)
		*ring_fd = fd;
	trap->hit_limit = MIN(hits, hits_with_room(group));
	/* With REFRESH the kernel itself stops each trap, even if we lose the CPU. */
	if (ioctl(fd, PERF_EVENT_IOC_REFRESH, trap->hit_limit) == 0)
		trap->armed = now();
	self->stoppers[index] = stopper_of_trap(self->source, index);
	self->stoppers[index].event.layout = record_layout_of(&attr);
	stream_adopt(&self->source->stream, &self->stoppers[index].event,
		     (struct opened_event){ .fd = take_fd(&fd) });
}

static void open_group(struct perf_traps *self, struct trap_group *group, const struct trap *traps)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int ring_fd = -1;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	group->leader_fd = event_open(&attr, (pid_t)group->first->tid, -1, -1);
	if (group->leader_fd < 0)
		return;
	for (struct trap *trap = group->first; trap < group->end; trap++)
		open_trap(self, group, trap, (int)(trap - traps), &ring_fd);
}

static void open_groups(struct perf_traps *self, struct trap *traps, size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && traps[end].tid == traps[first].tid)
			end++;
		vec_push(&self->groups, { .first = traps + first, .end = traps + end });
	}
	vec_each (group, &self->groups) {
		group->head_start = (u64)(vec_last(&self->groups) - group) * ARMING_TIME;
		/* One ring's worth is kept back for the rings' header pages. */
		group->max_ring_size = ring_size_within(PROBE_RINGS_SIZE, self->groups.count + 1,
							PROBE_RINGS_SIZE, MIN_GROUP_RING_SIZE);
		open_group(self, group, traps);
	}
}

struct armed_probe traps_arm(struct perf_traps *self, struct trap *traps, size_t count, u64 window)
{
	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	open_groups(self, traps, count);
	/*
	 * Opening them kept a thread off its CPU, and the others may be waiting for it by now, as
	 * at a barrier. Once they are back in step, arming alone is quick enough to find them as
	 * they are.
	 */
	usleep(RECOVERY_MICROSECONDS);
	vec_each (group, &self->groups) {
		u64 time = now();
		bool started = ioctl(group->leader_fd, PERF_EVENT_IOC_ENABLE, 0) == 0;

		for (struct trap *trap = group->first; trap < group->end; trap++)
			trap->armed = trap->armed && started ? time : 0;
	}
	self->count = count;
	self->armed = true;
	return (struct armed_probe){ now() + window, clock_read(CLOCK_THREAD_CPUTIME_ID) - busy };
}

bool traps_were_hit(const struct perf_traps *self)
{
	vec_each (group, &self->groups)
		if (group->ring.page &&
		    __atomic_load_n(&group->ring.page->data_head, __ATOMIC_ACQUIRE))
			return true;
	return false;
}

void traps_disarm(struct perf_traps *self)
{
	vec_each (group, &self->groups) {
		struct {
			u64 count, running;
		} reading = {};

		if (read(group->leader_fd, &reading, sizeof(reading)) == sizeof(reading))
			for (struct trap *trap = group->first; trap < group->end; trap++)
				trap->running = reading.running;
		if (group->ring.page) {
			stream_collect(&self->source->stream, &group->ring);
			ring_unmap(&group->ring);
		}
	}
	for (size_t i = 0; i < self->count; i++)
		stream_close_event(&self->stoppers[i].event);
	vec_each (group, &self->groups)
		close_at(&group->leader_fd);
	vec_free(&self->groups);
	self->armed = false;
}

void traps_tidy(struct perf_traps *self)
{
	while (!self->armed && self->count)
		stream_remove(&self->source->stream, &self->stoppers[--self->count].event);
}
