// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the samples of timers and traps into stops. */
#pragma once

#include "events/stream.h"
#include "tracer/tracer.h"

struct stop_source {
	const struct arch *arch;
	struct stream stream;
	struct tracer_listener *listener;
	u32 timer_stack_size;
};

/* A timer, or one trap of the current probe. */
struct stopper {
	struct stream_event event;
	struct stop_source *source;
	u64 period; /* the time that a sample stands for */
	int trap;
};

struct stopper stopper_of_timer(struct stop_source *source, u64 period);
struct stopper stopper_of_trap(struct stop_source *source, int index);
bool is_stopper(const struct stream_event *event);
struct perf_event_attr timer_attr(const struct stop_source *source, u64 period);
void ask_for_state(const struct arch *arch, struct perf_event_attr *attr, u32 stack_size);
