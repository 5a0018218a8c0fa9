// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/session.h"

#include "format/command_line.h"
#include "util/clock.h"
#include "util/text.h"

#include <sys/utsname.h>

static void describe_machine(struct session *session)
{
	struct sink *out = &session->namer.sink;
	struct utsname system;

	uname(&system);
	sink_fact(out, "version", PACKAGE_VERSION, 0);
	sink_fact(out, "host", system.nodename, 0);
	sink_fact(out, "kernel", system.release, 0);
	sink_fact(out, "arch", system.machine, 0);
	sink_fact(out, "line_size", nullptr, session->scope->topology.line_size);
	sink_fact(out, "page_size", nullptr, getpagesize());
	sink_fact(out, "nodes", nullptr, session->scope->topology.nodes);
	vec_each (cpu, &session->scope->topology.cpus)
		sink_put(out, TABLE_CPUS, &(struct cpu_row){ cpu->id, cpu->node });
}

static char *describe_process(u32 pid, bool with_arguments)
{
	char line[4096] = "";
	AUTO_VEC string_vec words = {};

	/* The last byte stays 0, to end the list. */
	read_thread_file(pid, pid, "cmdline", line, sizeof(line) - 1);
	/* A process that sets its title may put all its arguments into the first word. */
	if (!with_arguments && access(line, X_OK))
		line[strcspn(line, " ")] = '\0';
	for (const char *word = line; *word; word += strlen(word) + 1)
		vec_push(&words, word);
	vec_push(&words, nullptr);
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

static size_t count_usable_cpus(const struct session *session)
{
	const struct scope *scope = session->scope;
	AUTO_VEC u32_vec usable = {};

	if (session->options.cpus.count)
		return session->options.cpus.count;
	if (scope->whole_cpus)
		return scope->cpus.count;
	if (!scope->pids.count)
		list_usable_cpus(0, &usable);
	vec_each (pid, &scope->pids)
		list_usable_cpus(*pid, &usable);
	return MIN(usable.count, scope->cpus.count);
}

static bool check_cpus(const struct session *session, struct error *error)
{
	if (session->options.cpus.count && !session->target.argv)
		return fail(error, "CPUs can be chosen only for a command that memc2c starts");
	vec_each (cpu, &session->options.cpus)
		if (!u32_vec_has(&session->scope->cpus, *cpu))
			return fail(error, "CPU %u is offline, or not one that the program may use",
				    *cpu);
	return true;
}

bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error)
{
	*session = (struct session){ .options = *options, .scope = scope };
	return target_init(&session->target, options->command, error) &&
	       check_cpus(session, error) && target_fork(&session->target, nullptr, error);
}

static bool open_backends(struct session *session, struct error *error)
{
	for (size_t i = 0; i < MAX_BACKENDS && session->options.backends[i].open; i++) {
		const struct backend_request *request = &session->options.backends[i];

		/* Each time, since a backend may have forked the program anew. */
		session->scope->launched = session->target.pid;
		session->backends[i] = request->open(request->options, session, error);
		if (!session->backends[i])
			return false;
		session->backend_count++;
	}
	return true;
}

bool session_open(struct session *session, struct sink *out, struct error *error)
{
	const struct session_options *options = &session->options;
	AUTO_FREE char *what = describe_scope(session->scope, options);

	namer_init(&session->namer, out);
	if (options->skips_names)
		namer_bypass(&session->namer);
	else
		namer_start_worker(&session->namer);
	live_init(&session->live, arch_of_host(), &session->namer.sink);
	describe_machine(session);
	command_store(&session->namer.sink, what, options->with_arguments);
	sink_fact(&session->namer.sink, "attached", nullptr, scope_is_attached(session->scope));
	sink_fact(&session->namer.sink, "usable_cpus", nullptr, count_usable_cpus(session));
	sink_fact(&session->namer.sink, "delay", nullptr, options->delay);
	if (!open_backends(session, error))
		return false;
	return !options->cpus.count || target_set_cpus(&session->target, &options->cpus, error);
}

bool session_start(struct session *session, struct error *error)
{
	const struct ticker *ticker = session->options.ticker;

	session->began = now();
	session->next_tick = ticker ? session->began + ticker->interval : UINT64_MAX;
	sink_fact(&session->namer.sink, "start_time", nullptr, session->began);
	sink_fact(&session->namer.sink, "wall_clock", nullptr, clock_read(CLOCK_REALTIME));
	return target_release(&session->target, error);
}

static void start_backends(struct session *session)
{
	for (size_t i = 0; i < session->backend_count; i++)
		session->backends[i]->start(session->backends[i]);
}

static void collect(struct session *session)
{
	for (size_t i = 0; i < session->backend_count; i++)
		if (session->backends[i]->collect)
			session->backends[i]->collect(session->backends[i]);
}

static bool tick_if_due(struct session *session, u64 time)
{
	struct ticker *ticker = session->options.ticker;

	if (time < session->next_tick)
		return true;
	session->next_tick = time + ticker->interval;
	return ticker->tick(ticker, session);
}

/* The first backend goes last: a probe that it arms needs us off the CPU at once. */
static void take_turns_and_wait(struct session *session, u64 limit)
{
	int fds[MAX_BACKENDS];
	size_t fd_count = 0;
	u64 due = session->next_tick;

	for (size_t i = session->backend_count; i--;) {
		struct backend *backend = session->backends[i];
		u64 next_turn = backend->turn(backend);

		if (backend->needs_quiet) {
			fd_count = 0;
			due = UINT64_MAX;
		}
		fds[fd_count++] = backend->wake_fd;
		due = MIN(due, next_turn);
	}
	target_wait_for_any(&session->target, fds, fd_count, MIN(due, limit));
}

/* The first goes last, because the live state may hold on to its poller. */
static void close_backends(struct session *session)
{
	while (session->backend_count) {
		struct backend *backend = session->backends[--session->backend_count];

		backend->close(backend);
	}
}

static void describe_end(struct session *session)
{
	const struct program_end *end = &session->target.end;
	struct sink *out = &session->namer.sink;

	sink_fact(out, "end_time", nullptr, session->ended);
	if (!session->target.ended || scope_is_attached(session->scope) ||
	    session->options.skips_totals)
		return;
	sink_fact(out, "exit_status", nullptr, end->status);
	sink_fact(out, "user_time", nullptr, nanoseconds_of(end->usage.ru_utime));
	sink_fact(out, "system_time", nullptr, nanoseconds_of(end->usage.ru_stime));
	sink_fact(out, "page_faults", nullptr, end->usage.ru_minflt + end->usage.ru_majflt);
}

void session_run(struct session *session)
{
	u64 own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
	u64 start = session->began + session->options.delay;
	u64 end = session->options.duration ? start + session->options.duration : UINT64_MAX;

	while (!session->target.ended && scope_is_alive(session->scope)) {
		u64 time = now();

		if (time >= end)
			break;
		if (time >= start) {
			start_backends(session);
			start = UINT64_MAX;
		}
		collect(session);
		live_sweep(&session->live, time);
		namer_tick(&session->namer, time);
		if (!tick_if_due(session, time))
			break;
		take_turns_and_wait(session, MIN(start, end));
	}
	session->ended = now();
	if (!session->options.skips_totals)
		sink_fact(&session->namer.sink, "own_time", nullptr,
			  clock_read(CLOCK_PROCESS_CPUTIME_ID) - own_time);
	describe_end(session);
	close_backends(session);
}

void session_tick_by(struct session *session, u64 time)
{
	session->next_tick = MIN(session->next_tick, time);
}

void session_renumber_stacks(struct session *session)
{
	hashmap_free(&session->live.stacks.nodes);
}

void session_store_names(struct session *session)
{
	namer_finish(&session->namer, &session->live.modules);
}

void session_await_command(struct session *session)
{
	while (session->target.argv && !session->target.ended)
		target_wait(&session->target, -1, UINT64_MAX);
}

static void signal_family(const struct session *session, int signal)
{
	AUTO_VEC u32_vec family = {};

	scope_processes(session->scope, &family);
	vec_each (pid, &family)
		kill((pid_t)*pid, signal);
}

void session_end_command(struct session *session)
{
	u64 deadline = now() + SECOND;

	signal_family(session, SIGTERM);
	while (!session->target.ended && now() < deadline)
		target_wait(&session->target, -1, deadline);
	if (!session->target.ended)
		signal_family(session, SIGKILL);
}

void session_free(struct session *session)
{
	close_backends(session);
	live_free(&session->live);
	namer_free(&session->namer);
	target_close(&session->target);
}

bool record_run(struct scope *scope, const struct session_options *options, struct sink *out,
		struct run_result *result, struct error *error)
{
	CLEANUP(session_free) struct session session;
	bool started = session_prepare(&session, scope, options, error) &&
		       session_open(&session, out, error) && session_start(&session, error);

	*result = (struct run_result){ .fallback = session.fallback };
	if (!started)
		return false;
	session_run(&session);
	result->cut_off = options->ends_command && !session.target.ended;
	if (result->cut_off)
		session_end_command(&session);
	session_store_names(&session);
	session_await_command(&session);
	result->end = session.target.end;
	result->duration = session.ended - session.began;
	result->interrupted = session.target.interrupted;
	result->warning = session.namer.warning;
	return true;
}
