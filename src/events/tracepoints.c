// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/tracepoints.h"
#include "events/event.h"
#include "events/event_names.h"

#include <sys/stat.h>

enum {
	MAX_DESCRIPTION = 1 << 16
};

/* The kernel gives its first PID namespace this fixed inode number. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static bool in_nested_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE;
}

bool trace_point(struct stream *stream, struct traced_point *traced, enum sched_point_kind kind,
		 bool enabled, struct error *error)
{
	AUTO_FREE char *directory = tracepoint_directory(stream->scope->root);

	if (!directory)
		return fail(error, "tracepoints need root");
	/* Their fields hold the host's thread ids, which match none of ours. */
	if (in_nested_pid_namespace())
		return fail(
			error,
			"the scheduler's tracepoints need the host's PID namespace; start the container with `--pid=host`");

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
