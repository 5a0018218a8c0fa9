// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rows of a recording. Every backend and reader produces these, and the analysis reads nothing
 * else. Values of the enums are part of the file format: see memc2c.data(5).
 */
#pragma once

#include "util/base.h"

enum access_kind {
	ACCESS_READ = 1,
	ACCESS_WRITE = 2,
	ACCESS_ATOMIC = 4,
	ACCESS_EXCHANGE = 8, /* a swap or compare-and-swap, as taking a lock needs */
};

enum sample_origin {
	ORIGIN_TIMER,
	ORIGIN_BREAKPOINT,
	ORIGIN_WATCHPOINT,
	ORIGIN_HARDWARE,
	ORIGIN_EVENT,
};

enum sample_flag {
	SAMPLE_WORD_ONLY = 1, /* `address` is that of the watched word, not the exact byte */
	SAMPLE_KERNEL = 2,
	SAMPLE_UNTIMED = 4,	   /* `time` is that of the last timed record before it */
	SAMPLE_HAS_BASE = 8,	   /* `base_offset` is valid */
	SAMPLE_IBS = 16,	   /* AMD's data sources need their own reading */
	SAMPLE_IN_BURST = 32,	   /* `period` includes a share of the pause between bursts */
	SAMPLE_BESIDE_TRACER = 64, /* a hit under ptrace, on the CPU that the tracer was on */
};

/* What a timer's sample found its thread doing, as far as the instructions there tell. */
enum activity {
	ACTIVITY_WORKING,
	ACTIVITY_SPINNING,
	ACTIVITY_SPINNING_ON_LOCK,
	ACTIVITY_AFTER_CALL /* it has just left the kernel */
};

enum {
	UNKNOWN_CPU = UINT16_MAX,
	WATCH_WORD = 8,
	BURST_PERIOD = 199000 /* nanoseconds between the samples of a burst */
};

struct sample {
	u64 time;
	u64 ip;	     /* of the instruction that made the access */
	u64 address; /* 0 if unknown */
	/* Nanoseconds or events that the sample stands for. Of a hit: see `ran` in struct hit. */
	u64 period;
	u64 data_source; /* union perf_mem_data_src */
	u64 physical;
	u32 pid, tid;
	u32 probe;
	u32 stack;
	u32 latency;	 /* cycles */
	u32 base_offset; /* signed: the address less the instruction's base register */
	u16 cpu;
	u16 event;
	u8 origin, kind, size, flags;
	u8 activity;
};

/* Facts about the machine and the run, by name. A later row replaces an earlier one. */
struct fact {
	const char *name;
	const char *text;
	u64 number;
};

struct cpu_row {
	u32 cpu, node;
};

/* Physical memory of one node. */
struct memory_range {
	u64 start, size;
	u32 node;
};

/* What a sample's `event` refers to, for samples from hardware or from `record -e`. */
struct event_row {
	u64 config;
	const char *name;
	u32 id, type;
	u8 origin;
};

enum task_change {
	TASK_START,
	TASK_EXEC,
	TASK_NAME,
	TASK_EXIT,
	TASK_THREAD_POINTER
};

struct task_row {
	u64 time;
	u64 address; /* for TASK_THREAD_POINTER */
	const char *name;
	u32 pid, tid, parent_pid, parent_tid;
	u8 change;
};

enum mapping_flag {
	MAPPING_EXECUTABLE = 1,
	MAPPING_SHARED = 2,
	MAPPING_WRITABLE = 4
};

/* The kernel's mappings belong to this pid. The main one's `offset` is the address of _text. */
#define KERNEL_PID UINT32_MAX
#define KERNEL_PATH "[kernel.kallsyms]"

static inline bool is_kernel_address(u64 address)
{
	return address >> 63;
}

struct mapping {
	u64 time, start, size, offset, device, inode;
	const char *path;
	const char *identity; /* of the file's contents: see module.h */
	u32 id;		      /* from 1 */
	u32 pid;
	u8 flags;
};

/* What one breakpoint or watchpoint of a probe covered, whether or not it was hit. */
struct coverage {
	u64 armed, disarmed, address;
	u64 running; /* how long the thread was on a CPU meanwhile; 0 if that is not known */
	u32 probe, pid, tid;
	u32 eligible; /* threads that could have been watched */
	u8 origin, size, hit_limit, writes_only;
};

enum loss_kind {
	LOSS_RECORDS,
	LOSS_THROTTLE,
	LOSS_SWITCHES /* records of the scheduler, in a recording that also has samples */
};

struct loss {
	u64 time, count;
	u8 kind;
};

/* CPU time, kernel mode included, that the program used between `start` and `time`. */
struct usage {
	u64 start, time, cpu_time;
};

struct page_node {
	u64 time, address;
	u32 pid, node;
};

/* One caller: a return address, and the frame that called it in turn. */
struct stack_frame {
	u64 ip;
	u32 id, caller;
};

/* The source of an instruction. Inlining gives it several rows, the innermost at depth 0. */
struct code_name {
	u64 ip;
	const char *function, *file;
	u32 mapping, depth, line;
	u8 in_library;
	u8 language;
	u8 stores_constant; /* the value is part of the instruction */
};

/* The symbol that holds an instruction. */
struct function_name {
	u64 ip;
	const char *name;
	u32 mapping;
};

enum language {
	LANGUAGE_UNKNOWN,
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_FORTRAN
};
enum type_kind {
	TYPE_SCALAR,
	TYPE_RECORD,
	TYPE_UNION,
	TYPE_ARRAY,
	TYPE_LOCK
};

struct type_row {
	u64 size;
	const char *name, *file;
	u32 id, element, alignment, line;
	u8 kind, language, in_library;
};

struct member_row {
	u64 offset, size;
	const char *name;
	u32 owner, type;
};

enum storage {
	STORAGE_UNKNOWN,
	STORAGE_POINTEE, /* known only as what a pointer, which `name` names, pointed to */
	STORAGE_ELEMENT, /* the same, and the pointer was indexed */
	STORAGE_LOCAL,
	STORAGE_THREAD_LOCAL,
	STORAGE_GLOBAL,
};

/* The object that an instruction, with these callers, touched at an address. */
struct data_name {
	u64 ip, address;
	u64 base, size;
	const char *name, *file;
	u32 mapping, stack, type, line;
	/* For an element of an array inside a struct: the struct's type, and the array's place. */
	u32 owner, owner_offset;
	u8 storage;
};

/* A heap object that was sampled. A second row for it tells when it was freed. */
struct allocation {
	u64 time, freed, address, size;
	u64 ip; /* the return address of the call that made it */
	u32 pid, mapping;
};

enum switch_change {
	SWITCH_IN,
	SWITCH_PREEMPTED,
	SWITCH_ASLEEP,
	SWITCH_BLOCKED, /* asleep, and uninterruptible */
	SWITCH_WOKEN,	/* by thread `detail`, or by 0 for an interrupt */
	SWITCH_BORN,
	SWITCH_EXITED,
	SWITCH_SEEN,  /* asleep at a site: its id, and in the upper half the microseconds since the
			 last look */
	SWITCH_SLEPT, /* the kernel says that the sleep which ends now took `detail` nanoseconds */
	SWITCH_WAITED_FOR_IO, /* the same, and it was for I/O */
	SWITCH_CHANGES
};

/* One step in a thread's life. These rows are in order of time. */
struct switch_row {
	u64 time, detail;
	u32 tid;
	u16 cpu;
	u8 change;
};

/* The kind of system call that a thread slept in. */
enum sleep_call {
	CALL_UNKNOWN,
	CALL_NONE, /* as in a page fault */
	CALL_FUTEX,
	CALL_IO,
	CALL_POLL,
	CALL_TIMER,
	CALL_CHILD,
	CALL_MEMORY
};

/* Where threads slept. */
struct sleep_site {
	u64 time;    /* when it was first seen */
	u64 address; /* of the futex, or 0 */
	u32 id, pid;
	u32 stack;  /* its innermost frame follows the system call */
	u32 holder; /* the thread that held the mutex, or 0 */
	u8 blocked, call;
};

/* The scheduler's sums for a thread, from when we began to observe it. */
struct totals_row {
	u64 time, run_time, wait_time, sleeps, preemptions;
	u32 tid;
};

/* A source file that the debug information names, as it was when recording. */
struct source_file {
	const char *path;
	const char *checksum; /* SHA-256 in hexadecimal; empty if it was modified after the build */
	const char
		*dialect; /* the standard that it was compiled to, as "C99" or "C++14"; or empty */
};

enum {
	WORK_UNIT = 1000
};

/* One of the runs of `memc2c scale`. The other tables are of the one that is `recorded`. */
struct run_row {
	u64 wall_time, user_time, system_time;
	u64 user_spinning, system_spinning;
	u64 work; /* what the program printed, times WORK_UNIT; 0 if it was not asked for */
	u32 cpus;
	u8 recorded, cut_off;
};

/* The time that a function, or a system call, took in a run on one CPU. */
struct baseline_row {
	const char *name;
	u64 time;
	u8 is_call;
};

#define RECORDING_TABLES(X)                                                                        \
	X(FACTS, facts, struct fact)                                                               \
	X(CPUS, cpus, struct cpu_row)                                                              \
	X(MEMORY, memory, struct memory_range)                                                     \
	X(EVENTS, events, struct event_row)                                                        \
	X(TASKS, tasks, struct task_row)                                                           \
	X(MAPPINGS, mappings, struct mapping)                                                      \
	X(STACKS, stacks, struct stack_frame)                                                      \
	X(SAMPLES, samples, struct sample)                                                         \
	X(COVERAGE, coverage, struct coverage)                                                     \
	X(LOSSES, losses, struct loss)                                                             \
	X(USAGE, usage, struct usage)                                                              \
	X(PAGES, pages, struct page_node)                                                          \
	X(CODE_NAMES, code_names, struct code_name)                                                \
	X(TYPES, types, struct type_row)                                                           \
	X(MEMBERS, members, struct member_row)                                                     \
	X(DATA_NAMES, data_names, struct data_name)                                                \
	X(ALLOCATIONS, allocations, struct allocation)                                             \
	X(FUNCTIONS, functions, struct function_name)                                              \
	X(SWITCHES, switches, struct switch_row)                                                   \
	X(SLEEP_SITES, sleep_sites, struct sleep_site)                                             \
	X(TOTALS, totals, struct totals_row)                                                       \
	X(SOURCE_FILES, source_files, struct source_file)                                          \
	X(RUNS, runs, struct run_row)                                                              \
	X(BASELINE, baseline, struct baseline_row)

enum table_id {
#define X(id, name, type) TABLE_##id,
	RECORDING_TABLES(X)
#undef X
	TABLE_COUNT
};

/* Takes rows. They and their strings are valid during the call only. */
struct sink {
	void (*take)(struct sink *sink, enum table_id table, const void *rows, size_t count);
};

static inline void sink_put(struct sink *sink, enum table_id table, const void *row)
{
	sink->take(sink, table, row, 1);
}

static inline void sink_fact(struct sink *sink, const char *name, const char *text, u64 number)
{
	sink_put(sink, TABLE_FACTS, &(struct fact){ name, text, number });
}
