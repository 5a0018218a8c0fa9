// SPDX-License-Identifier: GPL-2.0-or-later
/* The finished result of analysing a recording. Every string in it is printable UTF-8. */
#pragma once

#include "analyze/sharing.h"

enum {
	UNKNOWN_NODE = -1
};

struct location {
	const char *function, *file; /* the user's own code where that is known; else empty */
	const char *via; /* the library function, called from there, that made the access */
	const char *module;
	u64 offset; /* of the instruction in the module's file */
	u32 line;
};

/* One place in the source using one range of a line's bytes. */
struct report_access {
	u32 offset, size;
	u8 kind;
	char label;	  /* in the byte map */
	bool shared;	  /* other threads need the same bytes */
	const char *name; /* empty if unknown */
	struct location where;
	u32_vec tids;
	double stake;
	u64 samples, hits;
	const struct access *example;
};

struct report_line {
	u64 address;
	u32 pid;
	const char *region; /* the mapping's name */
	int node;
	enum verdict verdict;
	enum evidence evidence;
	double stake;
	u32 probes, fights;
	VEC(struct report_access) accesses;
	const struct judged_line *judged;
};

/* The lines that have one cause. */
struct finding {
	enum verdict verdict;
	double stake;
	u64 line_count; /* an estimate where it exceeds the lines listed */
	u64 stride;
	VEC(struct report_line) lines; /* worst first */
};

struct report_thread {
	u32 key; /* tid */
	u32 pid;
	const char *name;
	double weight;
};

enum status {
	STATUS_CONTENDED,
	STATUS_CLEAN,
	STATUS_INCONCLUSIVE
};

struct summary {
	enum status status;
	const char *conclusion; /* what an empty report proves, or why it cannot */
	const char *command, *backend, *host, *arch;
	u64 duration, parallel_time;
	u64 user_time, system_time;
	u64 samples, timer_samples, loads, stores, local_hitm, remote_hitm;
	u64 probes, lost, throttles;
	u32 line_size, cpus, processes, active_threads;
	bool has_exit_status;
	int exit_status;	 /* as from wait() */
	double weight;		 /* what stakes are shares of */
	double detection_limit;	 /* the smallest share that would have shown */
	VEC(const char *) notes; /* whatever makes the evidence less than whole */
};

struct report_options {
	struct selection selection;
	double min_share;
};

struct report {
	struct summary summary;
	VEC(struct finding) findings; /* worst first */
	TABLE(struct report_thread) threads;
	struct pool strings;
	struct profile profile;
	struct contention contention;
	struct names *names;
};

#define DEFAULT_MIN_SHARE 0.01

void report_build(struct report *report, struct recording *recording, struct names *names,
		  const struct report_options *options);
void report_free(struct report *report);

/* Looks up every name that a report of the recording could need, whatever its options. */
void report_fetch_names(struct recording *recording, struct names *names);

static inline double report_share(const struct report *report, double stake)
{
	return report->summary.weight > 0 ? stake / report->summary.weight : 0;
}

/* A printable copy, which lives as long as the report. */
const char *report_text(struct report *report, const char *bytes);
