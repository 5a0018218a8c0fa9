// SPDX-License-Identifier: GPL-2.0-or-later
/* The counts of one interval, or of any number of runs, ready to print, save or compare. */
#pragma once

#include "count/counters.h"
#include "count/estimate.h"

struct result {
	struct {
		const char *label;
		u64 event;
	} key;
	struct event_spec spec;
	u32 cpus; /* in its core, socket or node */
	struct moments value;
	double enabled, running; /* sums over the runs */
};

struct results {
	HASHMAP(struct result) rows;
	struct moments elapsed, user_time, system_time, peak_memory; /* seconds and bytes */
	enum breakdown_by by;
	bool lost;
	struct pool strings;
};

struct metric {
	double value;
	const char *unit; /* nullptr if there is none */
};

void results_add(struct results *results, struct counters *counters, const tally *counts,
		 u64 elapsed);
void results_add_usage(struct results *results, const struct rusage *usage);
struct metric result_metric(const struct results *results, const struct result *result);
void results_free(struct results *results);
