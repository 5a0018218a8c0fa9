// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known about a perf.data file while it is being read. */
#pragma once

#include "format/sched_points.h"
#include "format/spe_packets.h"
#include "format/stacks.h"
#include "input/input.h"
#include "util/error.h"
#include "util/pool.h"

enum {
	MAX_PERF_EVENTS = 4096,
	MAX_PERF_IDS = 1 << 22,
	RECENT_IDS = 512,
	MAX_PERF_SECTION = 64 << 20
};

struct perf_event {
	struct perf_event_attr attr;
	struct record_layout layout;
	const char *name; /* nullptr until a feature gives it */
	u8 origin, flags;
	u8 impossible_kinds; /* ACCESS_READ for an event that counts only stores */
};

struct event_id {
	u64 key;
	u32 event;
};

struct known_build {
	const char *key; /* a path, in the pool */
	const char *id;
};

/* Who ran on a CPU from a time on. */
struct occupancy {
	u64 time;
	u32 pid, tid;
};

struct cpu_history {
	u32 key;
	VEC(struct occupancy) turns;
};

struct thread_owner {
	u32 key, pid;
};

struct perf_file {
	struct sink sideband; /* completes rows on their way to `out` */
	struct sink *out;
	struct input *input;
	struct pool strings;
	VEC(struct perf_event) events;
	HASHMAP(struct event_id) ids;
	/* By the id's low bits. Ids are consecutive, so they seldom collide as hashes do. */
	struct event_id recent_ids[RECENT_IDS];
	HASHMAP(struct known_build) builds;
	u32 ibs_type; /* 0 if there is no such PMU */
	bool events_settled;
	size_t id_in_sample, id_before_end; /* of any other record; 0 if there is no id */
	u32 last_mapping;
	u64 last_time, lost_in_rings, lost_totals;
	struct stack_numbers stacks;
	/* Samples are in order only within a ring, so they wait for the round after theirs. */
	VEC(struct sample) waiting;
	VEC(struct switch_row) waiting_switches;
	u64 round_end, latest;
	struct sched_point points[POINT_COUNT];
	/* For Arm SPE. */
	bool has_spe;
	u64 midr;
	struct time_conversion conversion;
	HASHMAP(struct cpu_history) cpus;
	HASHMAP(struct thread_owner) owners;
};

/* In events.c. `attr` may be of any size. False if there are too many. */
bool perf_add_event(struct perf_file *file, const void *attr, size_t attr_size, struct cursor ids);
/* Decides which events are memory events, and gives their rows. */
void perf_settle_events(struct perf_file *file);
/* nullptr if the record names no event that the file has. */
const struct perf_event *perf_event_of(struct perf_file *file, const u8 *record);

/* In features.c. Unknown and malformed features are ignored. */
enum {
	FEATURE_TRACING_DATA = 1
};
bool perf_wants_feature(u64 feature);
void perf_take_feature(struct perf_file *file, u64 feature, struct cursor in);
void perf_take_build_id(struct perf_file *file, const u8 *record);

/* In records.c. Takes one whole record that has nothing after it and is not compressed. */
void perf_take_record(struct perf_file *file, const u8 *record);
void perf_take_trace(struct perf_file *file, const u8 *record, const u8 *trace, size_t size);
void perf_complete_row(struct sink *sink, enum table_id table, const void *row, size_t count);
/* Releases all that is still waiting. */
void perf_finish_records(struct perf_file *file);
