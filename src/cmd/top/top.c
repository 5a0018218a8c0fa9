// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/commands.h"
#include "cmd/record.h"
#include "cmd/top/outputs.h"
#include "os/cgroup.h"
#include "os/procfs.h"
#include "record/heap/reader.h"
#include "util/clock.h"
#include "watch/rotation.h"
#include "watch/service.h"
#include "watch/watch.h"

#include <errno.h>

#define DEFAULT_INTERVAL (2 * SECOND)
#define SHORTEST_INTERVAL (100 * MILLISECOND)
#define LONGEST_INTERVAL (60 * SECOND)
#define KEY_INTERVAL (50 * MILLISECOND)
#define SERVICE_INTERVAL (500 * MILLISECOND)

enum {
	OPTION_CGROUP = FIRST_CHECK_OPTION,
	OPTION_INTERVAL,
	OPTION_JSON,
	OPTION_PROMETHEUS
};

static const struct option_spec options[] = {
	{ 'p', "pid", "PID,...", "watch these running processes" },
	{ 'a', "all-cpus", nullptr, "watch everything that runs, which needs privilege" },
	{ OPTION_CGROUP, "cgroup", "GROUP",
	  "watch the processes of a cgroup, such as system.slice/db.service, even when they restart" },
	{ OPTION_INTERVAL, "interval", "TIME",
	  "refresh after each TIME, which may be from 100ms to 1m (default: 2s)" },
	{ 'n', "count", "N", "stop after N intervals" },
	{ OPTION_JSON, "json", nullptr,
	  "print a line of JSON for each interval, even to a terminal" },
	{ OPTION_PROMETHEUS, "prometheus", "FILE",
	  "write metrics to FILE after each interval, for node_exporter's textfile collector" },
	{ 'q', "quiet", nullptr, "show no screen and print no JSON, but still print errors" },
	ARGUMENTS_OPTION,
	HEAP_AND_CHAIN_OPTIONS,
	BACKEND_OPTION,
	{},
};

struct top {
	struct observation observation;
	struct collector_options collecting;
	const char *cgroup; /* may be nullptr */
	u64 interval, count;

	struct top_outputs outputs;
	struct service service;
	struct watch watch;
	struct ticker ticker;
	u64 looks, next_look, next_service_check;
	bool is_done;
	int status; /* ours, if we failed */
	int program_status;
	int perf_failure;
	struct error error; /* said when the screen has been closed */
};

static void parse_own_option(struct top *top, const struct cli *cli, int key)
{
	if (key == OPTION_CGROUP)
		top->cgroup = cli->value;
	if (key == OPTION_INTERVAL)
		top->interval = cli_duration(cli, cli->value, SECOND);
	if (key == 'n')
		top->count = cli_number(cli, 1, UINT32_MAX);
	if (key == OPTION_PROMETHEUS)
		top->outputs.metrics_path = cli->value;
	top->outputs.json |= key == OPTION_JSON;
	top->outputs.quiet |= key == 'q';
}

static void parse(struct top *top, struct cli *cli)
{
	struct observation *observation = &top->observation;

	for (int key; (key = cli_next(cli));) {
		observation_parse(observation, cli, key);
		collector_parse(&top->collecting, cli, key);
		parse_own_option(top, cli, key);
	}
	observation->options.command = cli_operands(cli);

	bool has_command = *observation->options.command;
	bool is_attached = scope_is_attached(&observation->scope);

	if (!!top->cgroup + has_command + is_attached > 1)
		cli_usage_error(cli, "give only one of -p, -a, --cgroup and a command");
	if (!top->cgroup && !has_command && !is_attached)
		cli_usage_error(cli,
				"name a command to run, or what to watch with -p, -a or --cgroup");
	if (top->collecting.heap && (top->cgroup || is_attached))
		cli_usage_error(cli, "--heap needs to start the program itself");
	if (top->interval < SHORTEST_INTERVAL || top->interval > LONGEST_INTERVAL)
		cli_usage_error(cli, "--interval must be from 100ms to 1m");
}

/* It stays the same when the program is started again. */
static char *name_target(const struct top *top)
{
	const struct scope *scope = &top->observation.scope;
	struct thread_stat stat;

	if (top->cgroup)
		return format("%s", top->cgroup);
	if (scope->whole_cpus)
		return format("all");
	if (!scope->pids.count)
		return format("%s", path_basename(*top->observation.options.command));
	return format("%s", read_thread_stat(*scope->pids.items, *scope->pids.items, &stat)
				    ? stat.name
				    : "");
}

static void give_up(struct top *top, int status)
{
	top->is_done = true;
	top->status = status;
}

static void look(struct top *top, struct session *session, u64 time)
{
	CLEANUP(look_free)
	struct look look = watch_look(&top->watch, session, time, top->outputs.has_screen);

	top->next_look = time + top->interval;
	if (!top_outputs_show(&top->outputs, &look, &top->error))
		give_up(top, top->error.code == EPIPE ? 0 : EXIT_OWN_FAILURE);
	top->is_done |= ++top->looks == top->count;
}

static void save(struct top *top, struct session *session)
{
	AUTO_FREE char *path = dated_name(DEFAULT_RECORDING);
	AUTO_FREE char *success = format("Saved %s.", path);
	u64 end = session->ended ? session->ended : now();
	struct error error;
	bool saved = watch_save(&top->watch, &session->live.modules, end, path, &error);

	top_outputs_say(&top->outputs, saved ? success : error.message);
}

static void take_keys(struct top *top, struct session *session)
{
	enum live_request request = live_screen_poll(&top->outputs.screen);

	if (request == LIVE_SAVE)
		save(top, session);
	top->is_done |= request == LIVE_QUIT;
}

static bool tick(struct ticker *ticker, struct session *session)
{
	struct top *top = CONTAINER_OF(ticker, struct top, ticker);
	u64 time = now();

	if (time >= top->next_look)
		look(top, session, time);
	session_tick_by(session, top->next_look);
	if (top->outputs.has_screen)
		take_keys(top, session);
	if (top->cgroup && time >= top->next_service_check) {
		top->next_service_check = time + SERVICE_INTERVAL;
		if (service_has_changed(&top->service, session))
			return false;
	}
	return !top->is_done;
}

/* While a cgroup is empty, a session without a backend keeps the outputs going. */
static bool open_session(struct top *top, struct session *session)
{
	struct scope *scope = &top->observation.scope;
	struct session_options wanted = top->observation.options;

	wanted.ticker = &top->ticker;
	wanted.skips_names = true;
	wanted.skips_totals = true;
	if (top->cgroup) {
		scope_free(scope);
		service_fill_scope(&top->service, scope);
	}
	if (!top->cgroup || scope->pids.count)
		wanted.backends[0] = contention_backend(&top->collecting);
	watch_begin(&top->watch);
	return scope_resolve(scope, &top->error) &&
	       session_prepare(session, scope, &wanted, &top->error) &&
	       session_open(session, &top->watch.history.rows.sink, &top->error);
}

/* A failure to attach says nothing about the group if a process left it meanwhile. */
static bool has_lost_a_process(const struct top *top)
{
	vec_each (pid, &top->observation.scope.pids)
		if (!process_of_thread(*pid))
			return true;
	return false;
}

static bool start_session(struct top *top, struct session *session)
{
	struct top_outputs *outputs = &top->outputs;
	bool opened = open_session(top, session);

	top_outputs_reclaim_terminal(outputs);
	if (!opened) {
		top->perf_failure = session->fallback.code;
		if (!top->cgroup || !has_lost_a_process(top))
			give_up(top, EXIT_OWN_FAILURE);
		return false;
	}
	if (outputs->has_screen && !outputs->screen.browser.screen &&
	    !live_screen_open(&outputs->screen, &top->error)) {
		give_up(top, EXIT_OWN_FAILURE);
		return false;
	}
	if (!session_start(session, &top->error)) {
		give_up(top, target_failure_status(&top->error));
		return false;
	}
	return true;
}

static void announce(struct top *top, const struct session *session)
{
	const char *state = session->backend_count ? "" : "The cgroup has no process; waiting.";

	if (top->outputs.has_screen)
		live_screen_set_state(&top->outputs.screen, state);
	else if (*state && !top->outputs.quiet)
		say("%s has no process; waiting for one", top->service.folder);
	if (*session->fallback.message && !top->outputs.quiet)
		top_outputs_say(&top->outputs, session->fallback.message);
}

/* The last findings stay on the screen until the user has read them. */
static void linger(struct top *top, struct session *session)
{
	live_screen_set_state(&top->outputs.screen, "The program has ended.");
	while (!top->is_done && !session->target.interrupted) {
		target_wait(&session->target, -1, now() + KEY_INTERVAL);
		take_keys(top, session);
	}
}

/* A sliver of an interval would only replace the last answer with "too few samples". */
static void look_at_the_rest(struct top *top, struct session *session)
{
	u64 rest = session->ended - MAX(top->watch.looked, session->began);

	if (top->is_done)
		return;
	if (rest >= top->interval / 2 || (!top->looks && !top->cgroup))
		look(top, session, session->ended);
}

static void watch_one_session(struct top *top)
{
	CLEANUP(session_free) struct session session = {};

	if (!start_session(top, &session))
		return;
	announce(top, &session);
	/* A service that keeps restarting must not put the next look off for ever. */
	if (!top->next_look)
		top->next_look = session.began + top->interval;
	session_run(&session);
	look_at_the_rest(top, &session);
	top->is_done |= session.target.interrupted;
	if (top->cgroup)
		return;
	if (top->outputs.has_screen && !top->count)
		linger(top, &session);
	top->is_done = true;
	live_screen_close(&top->outputs.screen);
	if (session.target.ended)
		top->program_status = session.target.end.status;
	else if (session.target.argv)
		session_end_command(&session);
}

static bool prepare(struct top *top)
{
	if (top->cgroup) {
		top->service.folder = cgroup_folder(top->cgroup, &top->error);
		if (!top->service.folder)
			return false;
	}
	if (top->collecting.heap && !heap_preload(&top->error))
		return false;
	return top_outputs_prepare(&top->outputs, &top->error);
}

static int run(struct cli *cli)
{
	struct top top = { .interval = DEFAULT_INTERVAL, .outputs.terminal = { -1, -1, -1 } };

	parse(&top, cli);

	AUTO_FREE char *target = name_target(&top);

	top.outputs.target = target;
	if (!prepare(&top))
		give_up(&top, EXIT_OWN_FAILURE);
	top.ticker.tick = tick;
	top.ticker.interval =
		top.outputs.has_screen ? KEY_INTERVAL : MIN(top.interval, SERVICE_INTERVAL);
	while (!top.is_done)
		watch_one_session(&top);
	top_outputs_close(&top.outputs);
	watch_free(&top.watch);
	service_free(&top.service);
	observation_free(&top.observation);
	if (!top.status)
		return target_pass_on_status(top.program_status);
	say("%s", top.error.message);
	if (top.perf_failure)
		print_ways_out(cli, top.perf_failure);
	return top.status;
}

const struct command top_command = {
	.name = "top",
	.summary = "Watch contention as it comes and goes",
	.synopsis = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  memc2c top -p \"$(pidof memcached)\"\n"
		    "  memc2c top --json --count 5 ./app\n"
		    "  memc2c top -q --count 5 --prometheus app.prom ./app\n",
	.options = options,
	.runs_program = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
