// SPDX-License-Identifier: GPL-2.0-or-later
/* What `stat` and `compare` share: the choice of events, and one counted run. */
#pragma once

#include "cmd/observing.h"
#include "format/document.h"
#include "output/text/counts.h"
#include <inttypes.h>

enum {
	DEFAULT_RUNS = 10,
	MAX_RUNS = 1000000
};

/* clang-format off */
#define COUNTING_OPTIONS \
	{ 'e', "event", "EVENTS", "count these events, such as cycles:u,page-faults (see `memc2c list`)" }, \
	{ 'd', "detailed", nullptr, "also count data cache misses; give it twice to add instruction cache and TLB misses" }, \
	{ 'o', "output", "FILE", "print the counts to FILE, or to standard output if FILE is -" }, \
	ARGUMENTS_OPTION, \
	{ 'j', "json-output", nullptr, "print each count as a JSON object on a line of its own" }, \
	{ 'j', "json", nullptr, "print JSON, exactly as --json-output does" }
/* clang-format on */

struct counting {
	struct observation observation;
	struct pmus pmus;
	event_specs specs;
	struct count_style style;
	struct counters wanted; /* only the caller's members */
	u32 detail;
	u64 interval;
	bool append;
	struct document document;   /* unless we print to a terminal */
	struct error write_failure; /* has a message once nothing more can be printed */
	struct target target;	    /* for all the runs */
};

/* Takes one of the options above, or of SCOPE_OPTIONS. */
void counting_parse(struct counting *counting, const struct cli *cli, int key);
/* Completes the events, and opens the output. */
bool counting_prepare(struct counting *counting, FILE *usual_output, struct error *error);
/* Adds a run to the results, and gives its wait status. Or says what failed and returns our own
 * status. */
int counting_run(struct counting *counting, char *const *command, struct results *results,
		 int *status);
/* Says how the run ended, if it failed. */
bool run_failed(const char *command, int status, u64 run);
/* Writes what was printed. False, after saying so once, if that is impossible. */
bool counting_flush(struct counting *counting);
void counting_free(struct counting *counting);
