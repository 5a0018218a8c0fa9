// SPDX-License-Identifier: GPL-2.0-or-later
/* The contended lines that have one cause. */
#pragma once

#include "format/source_state.h"
#include "report/fix.h"
#include "report/remark.h"
#include "report/traffic.h"
#include "report/verdict.h"
#include "util/range.h"
#include "util/text.h"

enum {
	TIME_SLOTS = 48
};

struct thread_cost {
	u32 key; /* tid */
	double cost;
};

typedef HASHMAP(struct thread_cost) thread_costs;

/* One place in the source using one range of a line's bytes. */
struct report_access {
	u32 offset, size;
	u8 kind;
	char label;  /* in the byte map */
	bool shared; /* other threads need the same bytes */
	bool lock;
	const char *name;	  /* empty if unknown */
	const char *generic_name; /* without array indexes */
	location_vec chain;	  /* if the recording has call chains */
	struct location where;
	u32_vec tids;
	double cost;
	thread_costs by_thread; /* the parts of `cost` */
	u64 samples, hits;
	struct memory_counts counts;
};

typedef VEC(struct report_access) access_vec;

struct source_line {
	u32 number;
	const char *text;
};

/* The lines of source around an access. */
struct excerpt {
	struct location where;
	VEC(struct source_line) lines;
};

struct excerpts {
	VEC(struct excerpt) all;
	const char *omitted_file; /* one that cannot be shown, or nullptr */
	enum source_state omitted_state;
};

struct report_line {
	u64 address;
	u32 pid;
	const char *region; /* the mapping's name */
	bool in_shared_memory;
	int node;
	enum verdict verdict;
	enum evidence evidence;
	double cost;
	double rank;
	u32 probes, ping_pongs;
	struct memory_counts counts;
	u32_vec cpus, nodes; /* that use it */
	struct first_touch first_touch;
	access_vec accesses;	  /* by offset */
	struct excerpts excerpts; /* if the source was asked for */
};

struct thread_pair {
	struct {
		u32 first, second; /* the lower tid first */
	} key;
	u64 transfers;
};

/* Heap objects of one size from one place. */
struct report_allocation {
	struct location where;
	u32 objects, freed_objects;
	u64 size, born, longest_life;
};

/* How a cost and a verdict came about. Costs and heat are in the unit of the summary's weight. */
struct explanation {
	enum evidence evidence;
	double heat;		/* sampled at the accesses */
	struct range part;	/* of that, which was contention */
	struct range displaced; /* the cost that was sampled at other stores */
	u32 probes, ping_pongs;
	double calm_probes; /* a probe counts by how much it could have seen */

	double transfers, transfers_apart; /* replayed as they are, and with the fields apart */
};

struct finding {
	const char *key;       /* by which other runs and builds know it */
	string_vec aliases;    /* the key, and the keys that it could have in another run */
	const char *key_build; /* if the key is an offset into a module, that module's identity */
	const char *name;      /* all its sampled fields, or else its functions */
	const char *key_name;  /* the part of the name that the key is from */
	const char *subject;   /* its objects, with their types and where they come from */
	enum verdict verdict;
	struct range cost;
	struct range false_cost;	/* the part that moving fields would remove */
	struct explanation explanation; /* of its costliest part */
	double rank;
	bool is_small;	/* under the least share that was asked for, and kept only for comparing */
	u64 line_count; /* an estimate where it exceeds the lines listed */
	VEC(struct report_line) lines; /* worst first */
	fix_vec fixes;
	struct remark hint;
	VEC(struct report_allocation) allocations;
	HASHMAP(struct thread_pair) pairs; /* the fiercest first */

	u64 first, last;	     /* since the start of the run */
	double timeline[TIME_SLOTS]; /* its share of each part of the run, from 0 to 1 */
	double trend[TIME_SLOTS];    /* the same, carried over parts too short to have a sample */
};

/* The letter in a byte map of the field with this number, counted from 0. */
char field_label(size_t number);
void report_access_free(struct report_access *access);
void report_line_free(struct report_line *line);
void finding_free(struct finding *finding);
