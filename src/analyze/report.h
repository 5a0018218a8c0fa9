// SPDX-License-Identifier: GPL-2.0-or-later
/* The finished result of analysing a recording. Every string in it is printable UTF-8. */
#pragma once

#include "analyze/profile/traffic.h"
#include "analyze/verdict/sharing.h"
#include "util/text.h"

struct location {
	const char *function, *file; /* the user's own code where that is known; else empty */
	const char *via; /* the library function, called from there, that made the access */
	const char *module;
	u64 offset; /* of the instruction in the module's file */
	u32 line;
	enum language language;
};

typedef VEC(struct location) location_vec;

static inline bool is_generated_code(const struct location *where)
{
	return equal(where->module, "//anon");
}

/* The same source line, or function; without either, the same instruction. */
static inline bool same_location(const struct location *a, const struct location *b)
{
	return a->function == b->function && a->file == b->file && a->line == b->line &&
	       a->module == b->module && (*a->function || a->offset == b->offset);
}

/* Who took the first fault on a page. `tid` is 0 unless page faults were sampled. */
struct first_touch {
	u32 tid;
	struct location where;
};

struct object {
	struct datum datum;
	u64 start; /* as a position in its backing */
	const struct allocation *allocation;
};

/* One place in the source using one range of a line's bytes. */
struct report_access {
	u32 offset, size;
	u8 kind;
	char label;  /* in the byte map */
	bool shared; /* other threads need the same bytes */
	bool lock;
	u64 fields, apart; /* bits as in struct field */
	u64 position;
	const char *name;	  /* empty if unknown */
	const char *generic_name; /* without array indexes */
	struct object object;
	location_vec chain; /* if the recording has call chains */
	struct location where;
	u32_vec tids;
	double stake;
	u64 samples, hits;
	struct memory_counts counts;
	u32 group; /* the process or thread, if rows go by those */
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
	double rank;
	u32 probes, fights;
	struct memory_counts counts;
	u32_vec cpus, nodes; /* that use it */
	struct first_touch first_touch;
	VEC(struct report_access) accesses;
	const struct judged_line *judged;
};

struct remedy {
	const char *action; /* a keyword */
	const char *text;
	u64 old_size, new_size; /* of what changes; the difference is the cost */
};

struct thread_pair {
	struct {
		u32 first, second;
	} key;
	u64 transfers;
};

/* Heap objects of one size from one place. */
struct report_allocation {
	struct location where;
	u32_vec objects;
	u64 size, born, longest_life;
	u32 freed_objects;
};

/* The lines that have one cause. */
struct finding {
	const char *key;       /* by which other runs and builds know it: see keys.h */
	string_vec aliases;    /* the key, then the keys that it could have in another run */
	const char *key_build; /* if the key is an offset into a module, that module's identity */
	const char *name;      /* all its sampled fields, or else its functions */
	const char *key_name;  /* the part of the name that the key is from */
	const char *subject, *hint;
	VEC(struct remedy) remedies;
	VEC(struct report_allocation) allocations;
	HASHMAP(struct thread_pair) pairs; /* the fiercest first */
	double timeline[TIME_SLOTS];	   /* the stake in each part of the run */
	u64 first, last;		   /* since the start of the run */
	u32_vec cohorts;
	enum verdict verdict;
	double stake;
	double rank;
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

struct traffic_row {
	const char *key; /* its name */
	struct traffic_sums sums;
	int home_node, user_node; /* of one of its accesses, a remote one if there is any */
	struct first_touch first_touch;
};

typedef HASHMAP(struct traffic_row) traffic_rows;

/* Each table has its heaviest row first. */
struct breakdown {
	traffic_rows functions, objects, threads, remote_objects;
};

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
	bool conclusive;	/* what the report lacks was not there to be found */
	const char *conclusion; /* what an empty report proves, or why findings may be missing */
	const char *command, *backend, *host, *arch;
	u64 duration, parallel_time;
	u64 user_time, system_time;
	u64 samples;
	struct memory_counts counts;
	bool by_latency; /* shares are of sampled latency, not of CPU time */
	u64 probes, lost, throttles;
	u32 line_size, cpus, processes, active_threads;
	bool threads_have_names; /* that tell them apart */
	u32 filtered_out;	 /* findings */
	bool has_exit_status;
	int exit_status;	/* as from wait() */
	double weight;		/* what stakes are shares of */
	double detection_limit; /* the smallest share that would have shown */
	string_vec notes;	/* whatever makes the evidence less than whole */
};

enum ranking {
	RANK_BY_COST,
	RANK_BY_HITM,
	RANK_BY_LOCAL_HITM,
	RANK_BY_REMOTE_HITM,
	RANK_BY_PEER
};
enum row_key {
	ROWS_BY_CODE = 1,
	ROWS_BY_MODULE = 2,
	ROWS_BY_PROCESS = 4,
	ROWS_BY_THREAD = 8
};

struct report_options {
	enum ranking ranking;
	u32 row_keys; /* 0 is ROWS_BY_CODE */
	bool wants_traffic, skips_findings;
	struct selection selection;
	double min_share;
	bool keeps_small_findings; /* those down to SMALL_FINDING times `min_share` */
	/* A finding must involve one of each list that is not empty. */
	u32_vec tids, pids;
	string_vec thread_names, objects;
};

struct report {
	struct summary summary;
	VEC(struct finding) findings; /* worst first */
	HASHMAP(struct report_thread) threads;
	VEC(struct report_event) events;
	struct breakdown memory; /* these two if `wants_traffic` */
	struct traffic traffic;
	const struct report_options *options;
	struct pool strings;
	struct profile profile;
	struct contention contention;
	struct names *names;
};

#define DEFAULT_MIN_SHARE 0.01
#define SMALL_FINDING 0.5

void report_build(struct report *report, struct loader *loader, struct names *names,
		  const struct report_options *options);
void report_free(struct report *report);

/* "worker-4121". */
const char *report_thread_label(struct report *report, u32 tid);
/* "CPU time" or "sampled latency". */
const char *report_unit(const struct report *report);

static inline double report_share(const struct report *report, double stake)
{
	return report->summary.weight > 0 ? stake / report->summary.weight : 0;
}

static inline bool finding_is_small(const struct report *report, const struct finding *finding)
{
	return report_share(report, finding->stake) < report->options->min_share;
}

/* A printable copy, which lives as long as the report. */
const char *report_text(struct report *report, const char *bytes);
