// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes up the recording of a one-second run on two CPUs, and reports on it. */
#pragma once

#include "unit.h"

#include "analyze/analyze.h"
#include "output/words/fixes.h"
#include "output/words/remarks.h"
#include "util/clock.h"

enum {
	READ = ACCESS_READ,
	WRITE = ACCESS_WRITE,
	ADD = READ | WRITE | ACCESS_ATOMIC,
	SWAP = ADD | ACCESS_EXCHANGE
};
enum {
	PID = 100,
	ALICE = 101,
	BOB = 102,
	DATA = 0x10000,
	TEXT = 0x1000
};

#define RUN_START (10 * SECOND)
#define TRAP_COST (10 * MICROSECOND)

struct stage {
	struct loader loader;
	struct modules modules;
	struct report report;
	struct report_options options;
	u32 probes;
	bool built;
};

/* What one thread keeps doing. A kind of 0 is work without memory. */
struct part {
	u32 tid;
	u8 kind;
	u64 address;
	u8 size;	/* 8 if left out */
	u64 ip;		/* TEXT if left out */
	u64 pause;	/* between its hits in a probe, besides the trap */
	u64 delay;	/* before its first hit */
	u32 pid;	/* PID if left out */
	bool halftime;	/* every other sample finds it doing something else */
	bool waits;	/* in a loop that only watches the address */
	bool first_cpu; /* else each thread has its own */
};

#define PARTS(...) ((const struct part[]){ __VA_ARGS__, {} })
#define STAGE(name)                                                                                \
	CLEANUP(stage_free) struct stage name;                                                     \
	stage_init(&name)

void stage_init(struct stage *stage);
struct sample stage_sample(const struct part *part, u64 time, u8 origin);
/* A sample of each part every millisecond, between two times of the run in milliseconds. */
void stage_run(struct stage *stage, u64 from, u64 to, const struct part *parts);
/* Probes 2 ms apart. Each thread goes through its parts in turn, eight times. */
void stage_probes(struct stage *stage, u64 at, int count, const struct part *parts);
/* Puts the samples through the sink, so that the loader sees them. stage_report() does it too. */
void stage_load(struct stage *stage);
const struct report *stage_report(struct stage *stage);
void stage_free(struct stage *stage);

#define assert_status(stage, expected)                                                             \
	assert_int_equal(stage_report(stage)->summary.status, expected)
#define assert_verdict(stage, expected)                                                            \
	do {                                                                                       \
		assert_int_equal(stage_report(stage)->findings.count, 1);                          \
		assert_int_equal((stage)->report.findings.items->verdict, expected);               \
	} while (0)

/* As assert_contains(), for a text that must be freed. */
#define assert_says(made, part)                                                                    \
	do {                                                                                       \
		AUTO_FREE char *said_ = (made);                                                    \
		assert_contains(said_, part);                                                      \
	} while (0)
