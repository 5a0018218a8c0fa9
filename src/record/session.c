// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/session.h"

#include "core/clock.h"

#include "core/text.h"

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
	sink_fact(out, "line_size", NULL, session->scope->topology.line_size);
	sink_fact(out, "page_size", NULL, getpagesize());
	sink_fact(out, "nodes", NULL, session->scope->topology.nodes);
	vec_each (cpu, &session->scope->topology.cpus)
		sink_put(out, TABLE_CPUS, &(struct cpu_row){ cpu->id, cpu->node });
}

static char *describe_scope(const struct scope *scope, char *const *command)
{
	char words[4096];

	if (scope->whole_cpus)
		return format("all processes");
	if (!scope->pids.count)
		return text_command_line(command);
	read_thread_file(scope->pids.items[0], scope->pids.items[0], "cmdline", words,
			 sizeof(words));
	return format("%s (pid %u%s)", words, scope->pids.items[0],
		      scope->pids.count > 1 ? " and others" : "");
}

bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error)
{
	*session = (struct session){ .options = *options, .scope = scope };
	if (!scope_resolve(scope, error) ||
	    !target_init(&session->target, options->command, error) ||
	    !target_fork(&session->target, NULL, error) ||
	    !output_file_create(&session->file, options->output, error))
		return false;

	AUTO_FREE char *what = describe_scope(scope, options->command);

	scope->launched = session->target.pid;
	writer_init(&session->writer, session->file.fd, LIVE_CHUNK_ROWS);
	tracker_init(&session->tracker, arch_of_host(), &session->writer.sink);
	describe_machine(session);
	sink_fact(&session->writer.sink, "command", what, 0);
	sink_fact(&session->writer.sink, "attached", NULL, scope_is_attached(scope));
	return writer_check(&session->writer, options->output, error);
}

bool session_start(struct session *session, struct error *error)
{
	session->began = now();
	sink_fact(&session->writer.sink, "start_time", NULL, session->began);
	sink_fact(&session->writer.sink, "wall_clock", NULL, clock_read(CLOCK_REALTIME));
	if (!target_release(&session->target, error))
		return false;
	output_file_install(&session->file, &session->install_failure);
	return true;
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
	struct backend *backend = session->backend;
	u64 flushed = 0, start = session->began + session->options.delay;
	u64 end = session->options.duration ? start + session->options.duration : UINT64_MAX;

	for (u64 time; !target->ended && (time = now()) < end && scope_is_alive(session->scope);) {
		if (time >= start) {
			backend->start(backend);
			start = UINT64_MAX;
		}
		/* Before the turn: a probe that it arms needs us off the CPU at once. */
		if (time - flushed >= FLUSH_INTERVAL) {
			writer_flush(&session->writer);
			flushed = time;
		}
		target_wait(target, backend->wake_fd, MIN(backend->turn(backend), MIN(start, end)));
	}
	sink_fact(out, "end_time", NULL, now());
	if (target->ended && !scope_is_attached(session->scope)) {
		sink_fact(out, "exit_status", NULL, target->end.status);
		sink_fact(out, "user_time", NULL, nanoseconds_of(target->end.usage.ru_utime));
		sink_fact(out, "system_time", NULL, nanoseconds_of(target->end.usage.ru_stime));
	}
	close_backend(session);
	writer_flush(&session->writer);
}

static void store_names(struct session *session, name_fetcher *fetch)
{
	AUTO_FREE char *path = format("/proc/self/fd/%d", session->file.fd);
	modules_trim(&session->tracker.modules);
	if (fetch && session->file.regular)
		fetch(path, &session->tracker.modules, &session->writer.sink);
}

bool session_finish(struct session *session, name_fetcher *fetch, struct error *error)
{
	store_names(session, fetch);
	writer_finish(&session->writer);
	while (session->target.argv && !session->target.ended)
		target_wait(&session->target, -1, UINT64_MAX);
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
}
