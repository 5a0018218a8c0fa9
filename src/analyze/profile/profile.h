// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording made ready for analysis: each access placed in memory and gathered by line. */
#pragma once

#include "analyze/profile/loader.h"
#include "analyze/profile/misses.h"
#include "analyze/profile/numa.h"
#include "analyze/profile/parallelism.h"
#include "model/machine.h"
#include "os/address_spaces.h"
#include "report/finding.h"

struct access {
	struct sample sample[1];
	struct place place;
	u64 address;
	float weight; /* the time that it stands for; 0 for a probe's hit */
	u32 code_mapping, data_mapping;
	u32 code_map; /* the process's executable mappings at the time: see profile_code_at() */
	u8 class;     /* enum memory_class */
	u8 size;
	u8 skipped;    /* bytes of the access that lie on the line before */
	bool missed;   /* sample_is_miss() */
	bool borrowed; /* the address is one that another thread used at this instruction */
	bool updates; /* a sampled load of a word that probes show its thread to store to as well */
	bool amid_traps; /* a sample taken while a probe of its line was being hit */
	bool contended;	 /* set by the verdict */
	float busy;	 /* for a hit of a ping-pong: as the weight of struct hit */
	u32 folded; /* further samples, whose weights and latencies it includes: see folding.h */
};

/* One watchpoint of a probe. */
struct placed_watch {
	struct place line;
	const struct coverage *row;
};

/* Samples of one instruction for which no address could be found. */
struct blind_site {
	struct {
		u64 ip, mapping;
	} key;
	double heat; /* while other threads ran */
	struct access example;
};

/* Samples in order of time, then each probe's hits. */
struct line {
	union {
		struct place place, key;
	};
	struct access *items;
	size_t count, capacity;
	size_t samples;
	double heat;	  /* the samples' weight */
	double most_time; /* that their accesses can have taken, if there is a `least_cpu_time` */
	const struct line
		*hardware;	 /* the PMU's samples of it, if they are kept apart; or nullptr */
	struct folding *folding; /* nullptr if it holds all its samples as they were */
	size_t settled;		 /* while building: the accesses before the newest batch */
};

typedef HASHMAP(struct line) line_map;

struct thread {
	u32 key; /* tid */
	u32 pid;
	const char *name;
	u64 start, end;
	bool was_sampled; /* a store that hits weighs nothing, and still shows it at work */
	double weight;
	double waiting_weight; /* the part that was sampled in loops that only wait */
	u32 slot_samples[TIME_SLOTS];
	float store_weights[TIME_SLOTS]; /* sampled at stores and atomics */
	float load_weights[TIME_SLOTS];
};

struct process_threads {
	u32 key; /* pid */
	u32 sampled_threads;
};

struct indexed_mapping {
	u32 key;
	const struct mapping *row;
};

/* Zeros stand for the recorded line size and the whole run. */
struct selection {
	u32 line_size;
	bool pairs_of_lines;
	/* Since the start of the run. Samples outside lose their weight, but remain evidence. */
	u64 from, to;
};

/* A run of `code_ranges`. */
struct code_map {
	u32 first, count;
};

struct code_range {
	u64 start, end;
	u32 mapping;
};

struct event_count {
	u32 key;
	u64 samples;
	const struct event_row *row;
};

struct touched_page {
	struct place key;
	struct access fault;
};

struct profile {
	const struct recording *recording;
	const struct selection *selection;
	u32 line_size;
	u64 start, end;
	u64 page_size;
	struct machine machine;

	bool has_hardware;
	bool by_latency; /* there was no timer, so weights are hardware samples' cycles */
	bool has_shared_memory;
	u64 batches_per_kept; /* see folding.h */
	struct memory_counts counts;
	HASHMAP(struct event_count) event_counts;
	HASHMAP(struct touched_page) first_touches;
	struct nodes nodes;
	struct traffic *traffic; /* sums every sample, unless it is nullptr */
	const struct mapping *kernel;

	u64 samples;	       /* that carry weight */
	double weight;	       /* of all of them */
	double least_cpu_time; /* that hardware samples alone prove; 0 if they cannot */
	HASHMAP(struct blind_site) blind_sites;
	struct parallelism parallelism;
	VEC(struct access) accesses; /* while building: those whose addresses may need inference */
	line_map lines;		     /* sorted by place */
	/* Beside a timer, a PMU's samples have no weight and stay out of `lines`. */
	line_map hardware_lines;
	VEC(struct placed_watch) watches; /* by line, and then in order of time */
	u32 probes;
	HASHMAP(struct thread) threads;
	HASHMAP(struct process_threads) processes;
	HASHMAP(struct indexed_mapping) mappings;
	VEC(struct code_map) code_maps;
	VEC(struct code_range) code_ranges;
	VEC(struct allocation) allocations; /* by process, address and time */
	u64 largest_allocation;
	VEC(const struct task_row *) thread_pointers; /* by address */
	double slot_weights[TIME_SLOTS];
};

/* Sorts the recording, whose timed tables must then stay as they are. */
void profile_build(struct profile *profile, struct loader *loader,
		   const struct selection *selection, struct traffic *traffic);
void profile_free(struct profile *profile);

/* nullptr for id 0. */
const struct mapping *profile_mapping(const struct profile *profile, u32 id);
/* The executable mapping, as the access's process had it, that holds `ip` or is the last below. */
const struct mapping *profile_code_at(const struct profile *profile, const struct access *access,
				      u64 ip);
const struct mapping *profile_code_below(const struct profile *profile, const struct access *access,
					 u64 address);
const struct allocation *profile_allocation(const struct profile *profile,
					    const struct access *access);
/* nullptr if there is none. */
const struct event_row *profile_event(const struct profile *profile, u32 id);
/* The first sampled fault on the access's page, or nullptr. */
const struct access *profile_first_touch(const struct profile *profile,
					 const struct access *access);
const struct line *profile_line(const struct profile *profile, struct place place);
/* The index in `watches` of the first on this line, if it has any. */
size_t profile_first_watch(const struct profile *profile, struct place line);
/* Whether another thread was there that could have had the line of this access. */
bool profile_may_share(const struct profile *profile, const struct access *access);
bool profile_threads_coexist(const struct profile *profile, u32 tid, u32 other_tid);

static inline u8 access_kind(const struct access *access)
{
	return access->sample->kind | (access->updates ? ACCESS_WRITE : 0);
}

static inline u32 access_samples(const struct access *access)
{
	return 1 + access->folded;
}

static inline void counts_add_access(struct memory_counts *counts, const struct access *access)
{
	counts_add_samples(counts, access->sample, access->class, access_samples(access));
}

/* A line of the kernel's has the same samples in both places. */
static inline bool line_has_further_samples(const struct line *line)
{
	return line->hardware && !is_kernel_address(line->items->address);
}

static inline u32 access_offset(const struct profile *profile, const struct access *access)
{
	return access->place.position & (profile->line_size - 1);
}

static inline bool is_selected_time(const struct profile *profile, u64 time)
{
	const struct selection *selection = profile->selection;
	u64 elapsed = time - MIN(time, profile->start);

	return elapsed >= selection->from && (!selection->to || elapsed <= selection->to);
}

static inline size_t profile_time_slot(const struct profile *profile, u64 time)
{
	return MIN((time - MIN(time, profile->start)) /
			   ((profile->end - profile->start) / TIME_SLOTS + 1),
		   TIME_SLOTS - 1);
}

/* The time that the misses behind one hardware sample took, if each was a transfer. */
static inline double profile_miss_time(const struct profile *profile, const struct sample *sample)
{
	return (double)sample->period * profile->machine.transfer_time;
}

/* Builds the tables behind the look-ups above. In profile_index.c. */
void index_recording(struct profile *profile);

/* In kernel_time.c. If it sees the whole run, the kernel's totals for the program apply. */
bool profile_sees_whole_run(const struct profile *profile);
double profile_whole_user_time(const struct profile *profile);
/* What the time in the kernel would have weighed, had it been sampled too. */
double profile_kernel_weight(const struct profile *profile);

/* Puts the access on its line, or on two if it straddles them. */
void profile_add_access(const struct profile *profile, line_map *lines,
			const struct access *access);

/* In placement.c. */
void place_samples(struct profile *profile, struct loader *loader);

/* Fills in addresses that the registers did not give, from breakpoint hits. In infer.c. */
void infer_addresses(struct profile *profile);
