// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/session.h"

#include "format/chunk.h"
#include "format/command_line.h"
#include "util/clock.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum {
	LIVE_CHUNK_ROWS = 8192,
	ENOUGH_THREAD_CHANGES = 50
};

/* A kill loses no more than this, and the samples still in the kernel's hands. */
#define FLUSH_INTERVAL (750 * MILLISECOND)
/* See has_substance(). */
#define SHORTEST_USEFUL_RUN (300 * MILLISECOND)
#define LONG_RUN (10 * SECOND)

static void describe_machine(struct session *session)
{
	struct sink *out = &session->namer.sink;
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

static char *describe_process(u32 pid, bool with_arguments)
{
	char line[4096] = "";
	AUTO_VEC string_vec words = { 0 };

	/* The last byte stays 0, to end the list. */
	read_thread_file(pid, pid, "cmdline", line, sizeof(line) - 1);
	/* A process that sets its title may put all its arguments into the first word. */
	if (!with_arguments && access(line, X_OK))
		line[strcspn(line, " ")] = '\0';
	for (const char *word = line; *word; word += strlen(word) + 1)
		vec_push(&words, word);
	vec_push(&words, NULL);
	return command_text((char *const *)words.items, with_arguments);
}

static char *describe_scope(const struct scope *scope, const struct session_options *options)
{
	if (scope->whole_cpus)
		return format("all processes");
	if (!scope->pids.count)
		return command_text(options->command, options->with_arguments);

	AUTO_FREE char *process = describe_process(scope->pids.items[0], options->with_arguments);

	return format("%s (pid %u%s)", process, scope->pids.items[0],
		      scope->pids.count > 1 ? " and others" : "");
}

bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error)
{
	*session = (struct session){ .options = *options, .scope = scope };
	/* The file comes first: a FIFO may keep us waiting, and signals must still end us then. */
	if (!scope_resolve(scope, error) ||
	    !output_file_create(&session->file, options->output, OUTPUT_RECORDING, error))
		return false;
	output_file_reserve(&session->file);
	if (!target_init(&session->target, options->command, error) ||
	    !target_fork(&session->target, NULL, error))
		return false;

	AUTO_FREE char *what = describe_scope(scope, options);

	scope->launched = session->target.pid;
	writer_init(&session->writer, session->file.fd, LIVE_CHUNK_ROWS);
	session->writer.stopping = &session->target.interrupted;
	session->copy = session->file.is_stream && options->reads_back ? tmpfile() : NULL;
	if (session->copy) {
		fcntl(fileno(session->copy), F_SETFD, FD_CLOEXEC);
		writer_copy_to(&session->writer, fileno(session->copy));
	}
	namer_init(&session->namer, &session->writer.sink);
	namer_start_worker(&session->namer);
	tracker_init(&session->tracker, arch_of_host(), &session->namer.sink);
	describe_machine(session);
	command_store(&session->namer.sink, what, options->with_arguments);
	sink_fact(&session->namer.sink, "attached", NULL, scope_is_attached(scope));
	return writer_check(&session->writer, options->output, error);
}

/* Whether the run is worth more than the previous recording, even if it should fail. */
static bool has_substance(const struct session *session)
{
	u64 elapsed = now() - session->began;

	if (elapsed >= LONG_RUN + session->options.delay)
		return true;
	return elapsed >= SHORTEST_USEFUL_RUN &&
	       session->writer.thread_changes >= ENOUGH_THREAD_CHANGES;
}

/* Done during the run, so that the recording of a killed memc2c is where reports look for it. */
static void install_early(struct session *session)
{
	struct error ignored; /* session_keep() tries again */

	if (session->has_tried_to_install || session->writer.failure)
		return;
	if (output_file_would_displace(&session->file) && !has_substance(session))
		return;
	session->has_tried_to_install = true;
	output_file_install(&session->file, &ignored);
}

bool session_start(struct session *session, struct error *error)
{
	session->began = now();
	sink_fact(&session->namer.sink, "start_time", NULL, session->began);
	sink_fact(&session->namer.sink, "wall_clock", NULL, clock_read(CLOCK_REALTIME));
	if (!target_release(&session->target, error))
		return false;
	install_early(session);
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
	struct sink *out = &session->namer.sink;
	struct backend *backend = session->backend;
	u64 flushed = 0, start = session->began + session->options.delay;
	u64 end = session->options.duration ? start + session->options.duration : UINT64_MAX;

	for (u64 time; !target->ended && (time = now()) < end && scope_is_alive(session->scope);) {
		if (time >= start) {
			backend->start(backend);
			start = UINT64_MAX;
		}
		/* Before the turn: a probe that it arms needs us off the CPU at once. */
		namer_tick(&session->namer, time);
		if (time - flushed >= FLUSH_INTERVAL) {
			writer_flush(&session->writer);
			install_early(session);
			flushed = time;
		}
		if (session->writer.failure)
			break;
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

int session_readable_fd(const struct session *session)
{
	if (!session->file.is_stream)
		return session->file.fd;
	return session->copy ? fileno(session->copy) : -1;
}

bool session_finish(struct session *session, struct error *error)
{
	session->has_substance = has_substance(session);
	if (!session->writer.failure)
		namer_finish(&session->namer, &session->tracker.modules);
	writer_finish(&session->writer);
	return writer_check(&session->writer,
			    session->file.is_stream ? session->file.path : session->file.wanted,
			    error);
}

/* False if another program has opened the file and written to it. */
static bool is_intact(const struct session *session)
{
	char magic[sizeof(FILE_MAGIC)] = "";
	struct stat status;

	if (session->file.is_stream || session->writer.failure)
		return true;
	return pread(session->file.fd, magic, strlen(FILE_MAGIC), 0) > 0 &&
	       equal(magic, FILE_MAGIC) && fstat(session->file.fd, &status) == 0 &&
	       (u64)status.st_size == session->writer.written;
}

static bool has_failed(const struct session *session)
{
	return session->writer.failure || (session->target.end.status && !session->has_substance);
}

bool session_keep(struct session *session, struct error *remark, struct error *error)
{
	struct output_file *file = &session->file;

	while (session->target.argv && !session->target.ended)
		target_wait(&session->target, -1, UINT64_MAX);
	if (!is_intact(session))
		return fail(
			error,
			"%s was overwritten during the run; give -o a name that the program does not use",
			file->wanted);
	if (!output_file_recover(file, error))
		return false;
	if (has_failed(session) && output_file_would_displace(file)) {
		output_file_set_aside(file);
		error_set(remark, 0, "the run failed, so %s is left as it was", file->wanted);
	} else if (!output_file_install(file, remark)) {
		file->is_temporary = false;
	} else if (!file->is_stream && !is_open_as(file->fd, file->wanted)) {
		error_set(remark, 0, "%s was renamed during the run", file->wanted);
	}
	return true;
}

void session_free(struct session *session)
{
	close_backend(session);
	tracker_free(&session->tracker);
	namer_free(&session->namer);
	writer_free(&session->writer);
	fclose_at(&session->copy);
	output_file_close(&session->file);
	target_close(&session->target);
}
