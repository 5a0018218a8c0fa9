// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The finished result of analysing a recording for contention. It owns all that it points to, and
 * may be moved by assignment. Every string in it is printable UTF-8.
 */
#pragma once

#include "report/finding.h"
#include "report/scaling.h"
#include "report/sources.h"
#include "report/threads.h"
#include "util/pool.h"

struct report_event {
	u32 id;
	const char *name;
	u64 samples;
	bool is_memory;
	struct breakdown breakdown;
};

enum status {
	STATUS_CONTENDED,
	STATUS_CLEAN,
	STATUS_INCONCLUSIVE
};

struct summary {
	enum status status;
	bool conclusive;     /* what the report lacks was not there to be found */
	struct remark doubt; /* why not */
	remark_vec notes;
	const char *command, *backend, *host, *arch;
	u64 duration, parallel_time;
	u64 user_time, system_time;
	u64 samples;
	struct memory_counts counts;
	bool has_hardware; /* a PMU's samples give levels and latency */
	bool by_latency;   /* shares are of sampled latency, not of CPU time */
	u64 probes, lost, throttles;
	u32 line_size, cpus, processes, active_threads;
	u32 parallel_threads;	 /* those of the active ones that worked side by side */
	bool threads_have_names; /* that tell them apart */
	u32 filtered_out;	 /* findings */
	bool has_exit_status;
	int exit_status; /* as from wait() */
	double weight;	 /* of all samples */
	double whole;	 /* what costs are shares of: the weight, and the time in the kernel */
	double detection_limit; /* the smallest share that would have shown */
	double unknown_share;	/* the sum of what stayed unknown */
	double transfer_time;	/* nanoseconds, as measured or assumed */
};

/* What could be contended, for all that the recording shows. */
struct unknown {
	enum unknown_kind kind;
	double high;	       /* the most that it can cost */
	u64 address;	       /* of its hottest line, or 0 */
	struct location where; /* of one of its accesses, if it has any */
};

struct report {
	struct summary summary;
	VEC(struct finding) findings;	     /* worst first */
	bool explains;			     /* the evidence was asked for */
	VEC(struct unknown) unknowns;	     /* if so: the largest first */
	bool shows_all;			     /* every line and access was asked for */
	VEC(struct report_line) other_lines; /* if so: those with a HITM that no finding lists */
	struct scaling scaling;
	thread_map threads;
	VEC(struct report_event) events;
	bool has_traffic; /* `memory` and the matrix of `numa` were asked for */
	struct breakdown memory;
	struct numa numa;
	struct report_sources sources; /* if they were asked for */
	struct pool strings;
};

static inline double report_share(const struct report *report, double cost)
{
	return report->summary.whole > 0 ? cost / report->summary.whole : 0;
}

static inline double share_of_samples(const struct report *report, double weight)
{
	return report->summary.weight > 0 ? weight / report->summary.weight : 0;
}

/* A zeroed report can be freed too. */
void report_free(struct report *report);
