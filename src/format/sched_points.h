// SPDX-License-Identifier: GPL-2.0-or-later
/* The scheduler's tracepoints, whether they are sampled live or come from a perf.data file. */
#pragma once

#include "format/perf_record.h"

enum sched_point_kind {
	POINT_SWITCH,
	POINT_WAKING,
	POINT_WAKEUP,
	POINT_WAKEUP_NEW,
	POINT_EXIT,
	POINT_STAT_SLEEP,
	POINT_STAT_BLOCKED,
	POINT_STAT_IOWAIT,
	POINT_STAT_WAIT,
	POINT_COUNT
};

extern const char *const sched_point_names[POINT_COUNT];

/* Where its fields lie, which differs from kernel to kernel. */
struct sched_point {
	enum sched_point_kind kind;
	u32 id; /* 0 if it is not known */
	u32 thread, state, next, delay;
};

/* Finds the tracepoint's description in `text`, which may hold others too. */
struct sched_point sched_point_parse(enum sched_point_kind kind, const void *text, size_t size);
/* Stores up to two rows, and returns how many. */
size_t sched_point_rows(const struct sched_point *point, const struct perf_sample *sample,
			struct switch_row *rows);
