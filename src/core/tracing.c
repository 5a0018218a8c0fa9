// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/tracing.h"
#include "core/event.h"
#include "core/event_names.h"

enum {
	MAX_DESCRIPTION = 1 << 16
};

bool trace_point(struct stream *stream, struct traced_point *traced, enum sched_point_kind kind,
		 bool enabled, struct error *error)
{
	AUTO_FREE char *directory = tracepoint_directory(stream->scope->root);

	if (!directory)
		return fail(error, "tracepoints need root");
	AUTO_FREE char *path = format("%s/sched/%s/format", directory, sched_point_names[kind]),
		       *text = text_read_file(path, MAX_DESCRIPTION, error);

	if (!text)
		return false;
	traced->point = sched_point_parse(kind, text, strlen(text));

	struct stream_request request = { event_attr(PERF_TYPE_TRACEPOINT, traced->point.id),
					  .enabled = enabled, .whole_cpus = true };

	request.attr.exclude_kernel = 0;
	request.attr.sample_period = 1;
	/* Without the period, each nanosecond of a delay would be a sample. */
	request.attr.sample_type =
		PERF_SAMPLE_RAW | (kind >= POINT_STAT_SLEEP ? PERF_SAMPLE_PERIOD : 0);
	return stream_add(stream, &traced->event, &request, error);
}
