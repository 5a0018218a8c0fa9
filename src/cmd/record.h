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
	{ OPTION_HEAP, "heap", nullptr, "record which source line allocated each contended heap object" }, \
	{ 'g', "call-graph", nullptr, "record call chains, so that reports show the callers of each access" }
#define BACKEND_OPTION \
	{ OPTION_BACKEND, "backend", "NAME", "choose how to sample: auto, hardware, pebs, ibs, spe, power, generic, perf, preload or ptrace (default: auto; see memc2c-record(1))" }
#define COLLECTOR_OPTIONS \
	HEAP_AND_CHAIN_OPTIONS, \
	{ OPTION_PROBE_SPAN, "line-size", "BYTES", "look for contention in blocks of this size, such as 128 for CPUs that fetch cache lines in pairs (default and least: one cache line)" }, \
	BACKEND_OPTION, \
	{ 'e', "event", "EVENTS", "also sample these perf events, such as page-faults" }, \
	{ OPTION_MIN_LATENCY, "ldlat", "CYCLES", "make the PMU sample only loads that take at least this many cycles (default on Intel: 30)" }, \
	{ 'u', "all-user", nullptr, "make the PMU sample only user code" }, \
	{ 'k', "all-kernel", nullptr, "sample only the kernel, which needs a PMU" }
/* clang-format on */

/* Takes one of the options above, and ignores any other. */
void collector_parse(struct collector_options *options, const struct cli *cli, int key);
/* Says how to run the command although perf events failed with this errno value. */
void print_ways_out(const struct cli *cli, int perf_failure);
/* As observation_record(). */
int record_contention(const struct cli *cli, struct observation *observation,
		      const struct collector_options *options, const char *next_command,
		      int *program_status);
