// SPDX-License-Identifier: GPL-2.0-or-later
/* `record`'s own options and its work, which `check` shares. */
#pragma once

#include "cmd/observing.h"
#include "record/contention/collector.h"

enum {
	OPTION_HEAP = FIRST_OWN_OPTION,
	OPTION_BACKEND,
	OPTION_PROBE_SPAN,
	OPTION_MIN_LATENCY,
	FIRST_CHECK_OPTION
};

/* clang-format off */
#define HEAP_AND_CHAIN_OPTIONS \
	{ OPTION_HEAP, "heap", NULL, "learn where heap objects were allocated" }, \
	{ 'g', "call-graph", NULL, "record call chains" }
#define BACKEND_OPTION \
	{ OPTION_BACKEND, "backend", "NAME", "sample with auto, hardware, generic, perf, preload, ptrace, or one kind of PMU, such as pebs (see `memc2c doctor`)" }
#define COLLECTOR_OPTIONS \
	HEAP_AND_CHAIN_OPTIONS, \
	{ OPTION_PROBE_SPAN, "line-size", "BYTES", "probe this many bytes at a time (default: one cache line)" }, \
	BACKEND_OPTION, \
	{ 'e', "event", "EVENTS", "also sample these, such as page-faults or page-faults/time=0/" }, \
	{ OPTION_MIN_LATENCY, "ldlat", "CYCLES", "with a PMU, sample only loads that take this long (Intel's default: 30)" }, \
	{ 'u', "all-user", NULL, "with a PMU, sample only user code" }, \
	{ 'k', "all-kernel", NULL, "with a PMU, sample only the kernel" }
/* clang-format on */

/* Takes one of the options above, and ignores any other. */
void collector_parse(struct collector_options *options, const struct cli *cli, int key);
/* Says how to run the command although perf events failed with this errno value. */
void print_ways_out(const struct cli *cli, int perf_failure);
/* As observation_record(). */
int record_contention(const struct cli *cli, struct observation *observation,
		      const struct collector_options *options, const char *next_command,
		      int *program_status);
