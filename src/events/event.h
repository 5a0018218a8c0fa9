// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening perf events, and saying why the kernel refused. */
#pragma once

#include "util/error.h"

#include <linux/perf_event.h>

/* A disabled, user-mode event whose records carry CLOCK_MONOTONIC times. */
struct perf_event_attr event_attr(u32 type, u64 config);
/* A close-on-exec descriptor, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, pid_t tid, int cpu, int group_fd);
/* Names the cause of errno value `code` from event_open() or ring_map(), and the remedy. Returns
 * false. */
bool event_explain(struct error *error, int code, const char *root, bool needs_privilege);
/* How many descriptors events may take: what the limit leaves, up to a bound on kernel memory. */
size_t event_descriptor_budget(void);
