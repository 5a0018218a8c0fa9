// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a report says besides its figures. A new kind takes a line here, and a line with its words
 * in src/output/words/remarks.c.
 */
#pragma once

#include "util/vec.h"

/* The comments name the members of struct remark that a kind uses. */
enum remark_kind {
	REMARK_NONE,

	/* A doubt is why findings may be missing. */
	DOUBT_NO_MEMORY_SAMPLES,
	DOUBT_FILTERED_OUT, /* count */
	DOUBT_BLIND_SPOT,
	DOUBT_CUT_SHORT,
	DOUBT_DAMAGED,
	DOUBT_MOSTLY_LOST,
	DOUBT_FEW_SAMPLES, /* count */
	DOUBT_IN_KERNEL,   /* share */
	DOUBT_ONE_THREAD,
	DOUBT_NOT_PARALLEL,	 /* time, duration */
	DOUBT_UNDECIDED_LINE,	 /* address, share */
	DOUBT_UNPROBED_LINE,	 /* address, share */
	DOUBT_UNCERTAIN_COST,	 /* address, share */
	DOUBT_COLD_LINES,	 /* share */
	DOUBT_NO_ADDRESSES,	 /* share */
	DOUBT_THRESHOLD_TOO_LOW, /* share */

	/* A note is anything else that the reader must know about the recording. */
	NOTE_CUT_SHORT,
	NOTE_DAMAGED,	    /* count */
	NOTE_LOST,	    /* count */
	NOTE_FROM_RECORDER, /* name: the text that the recording holds */
	NOTE_SCHEDULER_RECORDING,
	NOTE_MOSTLY_ASLEEP,
	NOTE_THROTTLED, /* count */
	NOTE_NO_WATCHPOINTS,
	NOTE_BRIEF_THREADS,
	NOTE_NO_IO_STATE,
	NOTE_NO_WAKEUPS,
	NOTE_FROM_PROC,
	NOTE_NARROW_RUN_CUT_OFF, /* time */
	NOTE_FIXED_TIME,
	NOTE_FEW_WORKERS, /* count */
	NOTE_SHORT_RUN,	  /* time */

	/* A hint is how to learn more about a finding. */
	HINT_NAME_GENERATED_CODE,
	HINT_DEBUG_INFORMATION, /* name: the module's */
	HINT_DEBUG_PACKAGE,	/* name: the module's path, quoted for a shell */
	HINT_RECORD_HEAP,

	REMARK_KINDS
};

struct remark {
	enum remark_kind kind;
	u64 count, address;
	u64 time, duration;
	double share;
	const char *name;
};

typedef VEC(struct remark) remark_vec;
