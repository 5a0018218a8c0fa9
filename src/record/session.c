// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/session.h"

#include "core/clock.h"
#include "core/event.h"
#include "core/text.h"
#include "format/reader.h"

#include <poll.h>
#include <sys/utsname.h>

enum {
	LIVE_CHUNK_ROWS = 8192
};

/* A kill loses no more than this, and the samples still in the kernel's hands. */
#define FLUSH_INTERVAL (750 * MILLISECOND)

static void describe_machine(struct session *session)
{
	struct sink *out = &session->writer.sink;
	struct utsname system;

	uname(&system);
	sink_fact(out, "version", PACKAGE_VERSION, 0);
	sink_fact(out, "host", system.nodename, 0);
	sink_fact(out, "kernel", system.release, 0);
	sink_fact(out, "arch", system.machine, 0);
	sink_fact(out, "line_size", NULL, session->topology.line_size);
	sink_fact(out, "page_size", NULL, getpagesize());
	sink_fact(out, "nodes", NULL, session->topology.nodes);
	vec_each (cpu, &session->topology.cpus)
		sink_put(out, TABLE_CPUS, &(struct cpu_row){ cpu->id, cpu->node });
}

bool session_prepare(struct session *session, char *const *command, const char *output,
		     struct error *error)
{
	AUTO_FREE char *command_line = text_command_line(command);

	*session = (struct session){ .scope = { .root = "", .topology = &session->topology } };
	if (!topology_read(&session->topology, session->scope.root, error) ||
	    !target_prepare(&session->target, command, error) ||
	    !output_file_create(&session->file, output, error))
		return false;
	session->scope.launched = session->target.pid;
	raise_descriptor_limit();
	writer_init(&session->writer, session->file.fd, LIVE_CHUNK_ROWS);
	tracker_init(&session->tracker, arch_of_host(), &session->writer.sink);
	describe_machine(session);
	sink_fact(&session->writer.sink, "command", command_line, 0);
	return writer_check(&session->writer, output, error);
}

bool session_start(struct session *session, struct error *error)
{
	sink_fact(&session->writer.sink, "start_time", NULL, now());
	sink_fact(&session->writer.sink, "wall_clock", NULL, clock_read(CLOCK_REALTIME));
	if (!target_release(&session->target, error))
		return false;
	output_file_install(&session->file, &session->install_failure);
	return true;
}

static u64 nanoseconds_of(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

static void close_backend(struct session *session)
{
	if (session->backend)
		session->backend->close(session->backend);
	session->backend = NULL;
}

void session_run(struct session *session)
{
	struct target *target = &session->target;
	struct sink *out = &session->writer.sink;
	u64 flushed = 0;

	while (!target->ended) {
		struct pollfd waits[] = { { target->signals, POLLIN, 0 },
					  { session->backend->wake_fd, POLLIN, 0 } };

		/* Before the turn: a probe that it arms needs us off the CPU at once. */
		if (now() - flushed >= FLUSH_INTERVAL) {
			writer_flush(&session->writer);
			flushed = now();
		}

		struct timespec timeout = time_until(session->backend->turn(session->backend));

		if (ppoll(waits, ARRAY_SIZE(waits), &timeout, NULL) > 0 && waits[0].revents)
			target_update(target);
	}
	sink_fact(out, "end_time", NULL, now());
	sink_fact(out, "exit_status", NULL, target->status);
	sink_fact(out, "user_time", NULL, nanoseconds_of(target->usage.ru_utime));
	sink_fact(out, "system_time", NULL, nanoseconds_of(target->usage.ru_stime));
	close_backend(session);
	writer_flush(&session->writer);
}

static void store_names(struct session *session, name_fetcher *fetch)
{
	AUTO_FREE char *path = format("/proc/self/fd/%d", session->file.fd);
	CLEANUP(recording_free) struct recording recording;
	struct names names;
	struct error ignored; /* a report looks up the names that a recording lacks */

	recording_init(&recording);
	if (!session->file.regular || !read_recording_file(path, &recording.sink, &ignored))
		return;
	modules_trim(&session->tracker.modules);
	names_init(&names, &recording, &session->tracker.modules, &session->writer.sink);
	fetch(&recording, &names);
	names_free(&names);
}

bool session_finish(struct session *session, name_fetcher *fetch, struct error *error)
{
	store_names(session, fetch);
	writer_finish(&session->writer);
	if (session->install_failure.code) {
		*error = session->install_failure;
		return false;
	}
	return writer_check(&session->writer, session->file.path, error);
}

void session_free(struct session *session)
{
	close_backend(session);
	tracker_free(&session->tracker);
	writer_free(&session->writer);
	output_file_close(&session->file);
	target_close(&session->target);
	topology_free(&session->topology);
}
