// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracer/perf/stops.h"

#include "events/event.h"

static void report_stop(struct stream_event *event, const struct perf_sample *sample)
{
	const struct stopper *stopper = (struct stopper *)event;
	struct stop_source *source = stopper->source;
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
	arch_registers_from_perf(source->arch, sample->registers, &stop.registers);
	source->listener->stopped(source->listener, &stop);
}

void ask_for_state(const struct arch *arch, struct perf_event_attr *attr, u32 stack_size)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER | (stack_size ? PERF_SAMPLE_STACK_USER : 0);
	attr->sample_regs_user = arch_perf_register_mask(arch);
	attr->sample_stack_user = stack_size;
}

struct stopper stopper_of_timer(struct stop_source *source, u64 period)
{
	return (struct stopper){
		.event.deliver = report_stop, .source = source, .period = period, .trap = -1
	};
}

struct stopper stopper_of_trap(struct stop_source *source, int index)
{
	return (struct stopper){ .event.deliver = report_stop, .source = source, .trap = index };
}

bool is_stopper(const struct stream_event *event)
{
	return event->deliver == report_stop;
}

struct perf_event_attr timer_attr(const struct stop_source *source, u64 period)
{
	struct perf_event_attr attr = event_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = period;
	ask_for_state(source->arch, &attr, source->timer_stack_size);
	return attr;
}
