// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/counting.h"
#include "util/clock.h"
#include <errno.h>

void counting_parse(struct counting *counting, const struct cli *cli, int key)
{
	struct error error;

	counting->pmus.root = "";
	observation_parse(&counting->observation, cli, key);
	counting->detail += key == 'd';
	counting->style.json |= key == 'j';
	if (key == 'e' && !parse_events(&counting->pmus, cli->value, &counting->specs, &error))
		exit(cli_fail(cli, &error));
}

static bool open_output(struct counting *counting, FILE *usual, struct error *error)
{
	const char *path = counting->observation.output;
	struct document *document = &counting->document;
	bool opened = true;

	/* Printed to directly, so that tables get its width and colours. */
	if (!path && isatty(fileno(usual))) {
		counting->style.out = usual;
		setvbuf(usual, nullptr, _IOLBF, 0);
		return true;
	}
	if (!path)
		document_open_stream(document, fileno(usual), "the counts");
	else if (counting->append)
		opened = document_open_log(document, path, error);
	else
		opened = document_open(document, path, OUTPUT_COUNTS, error);
	document->stopping = &counting->target.interrupted;
	counting->style.out = document->out;
	return opened;
}

bool counting_prepare(struct counting *counting, FILE *usual_output, struct error *error)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses"
	};
	struct observation *observation = &counting->observation;
	AUTO_FREE char *usual = format(
		"%s,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses",
		observation->scope.whole_cpus ? "cpu-clock" : "task-clock");

	counting->pmus.root = "";
	if (!scope_resolve(&observation->scope, error) ||
	    (!counting->specs.count &&
	     !parse_events(&counting->pmus, usual, &counting->specs, error)))
		return false;
	for (u32 i = 0; i < MIN(counting->detail, ARRAY_SIZE(details)); i++)
		if (!parse_events(&counting->pmus, details[i], &counting->specs, error))
			return false;
	counting->wanted.scope = &observation->scope;
	counting->wanted.delayed = observation->options.delay;
	counting->wanted.read_while_running = counting->interval || observation->options.duration;
	return open_output(counting, usual_output, error);
}

struct run {
	struct counting *counting;
	struct target *target;
	struct counters counters;
	tally printed;
	u64 printed_at;
};

static void print_interval(struct run *run, const tally *counts, u64 time)
{
	CLEANUP(results_free) struct results results = {};
	AUTO_HASHMAP tally steps = tally_advance(&run->printed, counts), shown = {}, busy = {};

	/* Threads that are idle or long gone would drown the others. */
	vec_each (cell, &steps)
		if (cell->count.value || run->counters.by != BY_THREAD)
			hashmap_get(&busy, { cell->key.row, 0 });
	vec_each (cell, &steps)
		if (hashmap_find(&busy, { cell->key.row, 0 }))
			tally_add(&shown, cell->key.row, cell->key.event, cell->count);
	results_add(&results, &run->counters, &shown,
		    time - (run->printed_at ?: run->counters.started));
	print_counts(&run->counting->style, &results, seconds(time - run->counters.started));
	counting_flush(run->counting);
	run->printed_at = time;
}

static void watch(struct run *run, u64 start)
{
	const struct observation *observation = &run->counting->observation;
	struct counters *counters = &run->counters;
	u64 interval = run->counting->interval, duration = observation->options.duration;

	for (u64 due = 0; !run->target->ended && scope_is_alive(&observation->scope);) {
		if (!counters->started && now() >= start)
			counters_start(counters);
		u64 origin = counters->started, time = now();
		u64 end = start; /* of this wait: first for the delay, then for the duration */

		if (origin)
			end = duration ? origin + duration : UINT64_MAX;
		if (origin && time >= end)
			return;
		if (due && time >= due) {
			AUTO_HASHMAP tally counts = counters_read(counters, nullptr);

			print_interval(run, &counts, time);
			if (*run->counting->write_failure.message)
				return;
		}
		/* Counted from the origin, so that lateness does not add up. */
		due = origin && interval ? origin + ((time - origin) / interval + 1) * interval : 0;
		u64 tend = counters_tend(counters);

		target_wait(run->target, counters->follows ? counters->stream.wake_fd : -1,
			    MIN(tend, due ? MIN(due, end) : end));
	}
}

static void run_free(struct run *run)
{
	counters_close(&run->counters);
	hashmap_free(&run->printed);
}

int counting_run(struct counting *counting, char *const *command, struct results *results,
		 int *status)
{
	CLEANUP(run_free)
	struct run run = { .counting = counting,
			   .target = &counting->target,
			   .counters = counting->wanted };
	struct scope *scope = &counting->observation.scope;
	struct error error;
	bool ready = run.target->initialised || target_init(run.target, command, &error);

	run.target->argv = command && *command ? command : nullptr;
	ready = ready && target_fork(run.target, nullptr, &error);

	scope->launched = scope_is_attached(scope) ? 0 : run.target->pid;
	ready = ready && counters_open(&run.counters, &counting->specs, &error);
	if (ready && !run.counters.delayed)
		counters_start(&run.counters);
	if (!ready || !target_release(run.target, &error)) {
		say("%s", error.message);
		return ready ? target_failure_status(&error) : EXIT_OWN_FAILURE;
	}
	watch(&run, now() + counting->observation.options.delay);

	u64 time = now();
	bool ended = run.target->ended && scope->launched;

	if (!run.counters.started)
		say("the command ended within the delay, so nothing was counted");
	else {
		AUTO_HASHMAP tally counts = counters_read(&run.counters,
							  ended ? &run.target->end : nullptr),
				   none = {}, ordered = tally_advance(&none, &counts);

		if (counting->interval)
			print_interval(&run, &counts, time);
		results_add(results, &run.counters, &ordered, time - run.counters.started);
	}
	if (ended && !run.counters.delayed)
		results_add_usage(results, &run.target->end.usage);
	if (run.counters.lost)
		say("the threads changed too fast to follow, so some counts are too low");
	/* The program may run on for long, and need not be slowed by counting. */
	counters_close(&run.counters);
	run.counters = (struct counters){};
	while (run.target->argv && !run.target->ended)
		target_wait(run.target, -1, UINT64_MAX);
	*status = run.target->end.status;
	return 0;
}

bool run_failed(const char *command, int status, u64 run)
{
	AUTO_FREE char *how = target_failure_phrase(status);
	AUTO_FREE char *when = run ? format("run %" PRIu64, run) : format("the warm-up");

	if (status)
		say("%s %s in %s, so there is no result", command, how, when);
	return status;
}

static bool write_counts(struct counting *counting, struct error *error)
{
	FILE *out = counting->style.out;

	if (out == counting->document.out)
		return document_save(&counting->document, error);
	return (fflush(out) == 0 && !ferror(out)) || fail_errno(error, "cannot write the counts");
}

bool counting_flush(struct counting *counting)
{
	struct error *failure = &counting->write_failure;

	/* A reader such as head(1) may leave, and one that we gave up on may hold standard error.
	 */
	if (!*failure->message && !write_counts(counting, failure) && failure->code != EPIPE &&
	    failure->code != EINTR)
		say("%s", failure->message);
	return !*failure->message || failure->code == EPIPE;
}

void counting_free(struct counting *counting)
{
	document_free(&counting->document);
	target_close(&counting->target);
	observation_free(&counting->observation);
	pmus_free(&counting->pmus);
	vec_free(&counting->specs);
}
