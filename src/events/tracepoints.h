// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples one of the scheduler's tracepoints, on whole CPUs: a wake-up happens in the waker, who
 * may be anyone. */
#pragma once

#include "events/stream.h"
#include "format/sched_points.h"

struct traced_point {
	struct stream_event event; /* the caller sets `deliver` */
	struct sched_point point;
	void *owner;
};

bool trace_point(struct stream *stream, struct traced_point *traced, enum sched_point_kind kind,
		 bool enabled, struct error *error);
