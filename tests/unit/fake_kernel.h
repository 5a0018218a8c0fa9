// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for perf_event_open(), so that backends can be tested without their hardware. Each
 * event is a file in memory, which a test fills as the kernel would fill its ring.
 */
#pragma once

#include "unit.h"

#include "util/vec.h"

#include <linux/perf_event.h>

/* Events are numbered from here, in the order of opening. */
#define FIRST_EVENT_ID 1000

struct fake_event {
	struct perf_event_attr attr;
	int tid, cpu, group_fd, fd;
	int output_fd;
	bool enabled;
};

struct fake_kernel {
	/* An errno value, or 0 to accept. May be nullptr. */
	int (*judge)(const struct perf_event_attr *attr, int tid, int group_fd);
	/* Called when an event is turned on, so that it can give samples. May be nullptr. */
	void (*on_enable)(const struct fake_event *event);
	VEC(struct fake_event) events; /* every one that was accepted */
	size_t calls;		       /* to open or control an event */
};

/* Until fake_kernel_leave(), which also frees it. */
void fake_kernel_enter(struct fake_kernel *kernel);
void fake_kernel_leave(struct fake_kernel *kernel);
/* The last event opened with this type and config, on the CPU. Fails the test if there is none. */
struct fake_event *fake_event(struct fake_kernel *kernel, u32 type, u64 config, int cpu);
u64 fake_event_id(const struct fake_event *event);
/* Appends a record, given as the words after its header, to the ring that the event writes to. */
void fake_record(const struct fake_event *event, u32 type, u16 misc, const u64 *words,
		 size_t count);

#define FAKE_RECORD(event, type, misc, ...)                                                        \
	fake_record(event, type, misc, (u64[]){ __VA_ARGS__ },                                     \
		    sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64))
