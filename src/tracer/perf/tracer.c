// SPDX-License-Identifier: GPL-2.0-or-later
/* The tracer over perf events: inherited cpu-clock timers and per-thread hardware breakpoints. */
#include "tracer/tracer.h"
#include "events/event.h"
#include "events/stream.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

enum {
	RING_SIZE = 256 << 10,
	CHAIN_RING_SIZE = 1 << 20,
	HIT_RECORD_SIZE = SHORT_STACK + 232,
	CALIBRATION_HITS = 9,
	RECOVERY_MICROSECONDS = 300,
	MANY_CPUS = 64
};

/* A timer, or one trap of the current probe. */
struct stopper {
	struct stream_event event;
	struct perf_tracer *owner;
	u64 period;
	int trap;
};

/* A thread's traps are one group, so that a single call starts them all. */
struct trap_group {
	int leader_fd;
	struct ring ring;
	struct trap *first, *end;
};

struct perf_tracer {
	struct tracer tracer;
	const struct arch *arch;
	struct stream stream;
	/* Changing a period does not reach threads that inherited it, so each rate is an event. */
	struct stopper timers[RATE_COUNT];
	unsigned rate, fastest, slowest;
	struct stopper traps[MAX_TRAPS];
	size_t trap_count;
	bool armed;
	VEC(struct trap_group) groups;
	struct tracer_listener *listener;
};

static void report_stop(struct stream_event *event, const struct perf_sample *sample)
{
	const struct stopper *stopper = (struct stopper *)event;
	struct perf_tracer *self = stopper->owner;
	struct thread_stop stop = {
		.time = sample->time,
		.period = stopper->period,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.trap = stopper->trap,
		.stack = sample->stack,
		.stack_size = sample->stack_size,
	};

	if (sample->register_abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	arch_registers_from_perf(self->arch, sample->registers, &stop.registers);
	self->listener->stopped(self->listener, &stop);
}

static void ask_for_state(const struct arch *arch, struct perf_event_attr *attr, u32 stack_size)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER | (stack_size ? PERF_SAMPLE_STACK_USER : 0);
	attr->sample_regs_user = arch_perf_register_mask(arch);
	attr->sample_stack_user = stack_size;
}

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
	AUTO_VEC u64_vec costs = { 0 };
	struct ring ring = { 0 };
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

static void set_rate(struct tracer *tracer, unsigned rate)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	rate = rate == RATE_OFF ? rate : MIN(MAX(rate, self->fastest), self->slowest);
	if (rate == self->rate)
		return;
	if (self->rate != RATE_OFF)
		stream_enable(&self->timers[self->rate].event, false);
	if (rate != RATE_OFF)
		stream_enable(&self->timers[rate].event, true);
	self->rate = rate;
}

/* Leaves the trap ready, to start with its group. */
static void open_trap(struct perf_tracer *self, struct trap_group *group, struct trap *trap,
		      int index, int *ring_fd)
{
	struct perf_event_attr attr = trap_attr(self->arch, trap);
	AUTO_CLOSE int fd = event_open(&attr, (pid_t)trap->tid, -1, group->leader_fd);
	size_t ring_size = (size_t)(group->end - trap) * trap->hit_limit * HIT_RECORD_SIZE;

	if (fd < 0)
		return;
	if (*ring_fd < 0 && !ring_map(&group->ring, fd, ring_size))
		return;
	if (*ring_fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *ring_fd))
		return;
	if (*ring_fd < 0)
		*ring_fd = fd;
	/* With REFRESH the kernel itself stops each trap, even if we lose the CPU. */
	if (ioctl(fd, PERF_EVENT_IOC_REFRESH, trap->hit_limit) == 0)
		trap->armed = now();
	self->traps[index] = (struct stopper){
		.event = { .deliver = report_stop, .layout = record_layout_of(&attr) },
		.owner = self,
		.trap = index,
	};
	stream_adopt(&self->stream, &self->traps[index].event,
		     (struct opened_event){ .fd = take_fd(&fd) });
}

static void open_group(struct perf_tracer *self, struct trap *traps, size_t first, size_t end)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct trap_group group = { .first = traps + first, .end = traps + end };
	int ring_fd = -1;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	group.leader_fd = event_open(&attr, (pid_t)traps[first].tid, -1, -1);
	if (group.leader_fd < 0)
		return;
	for (size_t i = first; i < end; i++)
		open_trap(self, &group, &traps[i], (int)i, &ring_fd);
	vec_push(&self->groups, group);
}

static struct armed_probe arm(struct tracer *tracer, struct trap *traps, size_t count, u64 window)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;
	u64 busy = clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && traps[end].tid == traps[first].tid)
			end++;
		open_group(self, traps, first, end);
	}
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
	self->trap_count = count;
	self->armed = true;
	return (struct armed_probe){ now() + window, clock_read(CLOCK_THREAD_CPUTIME_ID) - busy };
}

static bool was_hit(struct tracer *tracer)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	vec_each (group, &self->groups)
		if (group->ring.page &&
		    __atomic_load_n(&group->ring.page->data_head, __ATOMIC_ACQUIRE))
			return true;
	return false;
}

static void disarm(struct tracer *tracer)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	vec_each (group, &self->groups) {
		struct {
			u64 count, running;
		} reading = { 0 };

		if (read(group->leader_fd, &reading, sizeof(reading)) == sizeof(reading))
			for (struct trap *trap = group->first; trap < group->end; trap++)
				trap->running = reading.running;
		if (group->ring.page) {
			stream_collect(&self->stream, &group->ring);
			ring_unmap(&group->ring);
		}
	}
	for (size_t i = 0; i < self->trap_count; i++)
		stream_close_event(&self->traps[i].event);
	vec_each (group, &self->groups)
		close(group->leader_fd);
	self->groups.count = 0;
	self->armed = false;
}

static void drain(struct tracer *tracer, struct tracer_listener *listener)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	self->listener = listener;
	stream_drain(&self->stream, &listener->sink);
	while (!self->armed && self->trap_count)
		stream_remove(&self->stream, &self->traps[--self->trap_count].event);
}

static void close_tracer(struct tracer *tracer)
{
	struct perf_tracer *self = (struct perf_tracer *)tracer;

	disarm(tracer);
	for (unsigned rate = 0; rate < RATE_COUNT; rate++)
		stream_close_event(&self->timers[rate].event);
	stream_close(&self->stream);
	vec_free(&self->groups);
	free(self);
}

struct tracer *perf_tracer_open(const struct tracer_options *options, struct error *error)
{
	struct perf_tracer *self = NEW(struct perf_tracer);
	bool opened = stream_open(&self->stream, options->scope,
				  options->call_chains ? CHAIN_RING_SIZE : RING_SIZE, error);

	self->arch = options->arch;
	self->rate = RATE_OFF;
	self->slowest = RATE_COUNT - 1;
	/* Each rate is a descriptor for every CPU and thread, and is copied for every new thread.
	 */
	if (self->stream.cpus.count > MANY_CPUS || !stream_has_room(&self->stream, RATE_COUNT))
		self->fastest = self->slowest = FIRST_RATE + 1;
	for (unsigned rate = self->fastest; opened && self->arch && rate <= self->slowest; rate++) {
		struct perf_event_attr attr =
			event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

		ASSUME(rate < RATE_COUNT);
		attr.sample_period = rate_periods[rate];
		ask_for_state(self->arch, &attr, options->call_chains ? FULL_STACK : 0);
		self->timers[rate] = (struct stopper){ .event.deliver = report_stop,
						       .owner = self,
						       .period = rate_periods[rate],
						       .trap = -1 };
		opened = stream_add(&self->stream, &self->timers[rate].event,
				    &(struct stream_request){ .attr = attr }, error);
	}
	if (!opened) {
		close_tracer(&self->tracer);
		return NULL;
	}
	self->tracer = (struct tracer){
		.name = "perf",
		.wake_fd = self->stream.wake_fd,
		.trap_cost = self->arch ? perf_trap_cost(self->arch) : 0,
		.timer_slows_switches = true,
		.stream = &self->stream,
		.set_rate = set_rate,
		.arm = arm,
		.was_hit = was_hit,
		.disarm = disarm,
		.drain = drain,
		.close = close_tracer,
	};
	return &self->tracer;
}
