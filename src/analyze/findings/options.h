// SPDX-License-Identifier: GPL-2.0-or-later
/* What the user asks of an analysis. */
#pragma once

#include "analyze/findings/thread_filter.h"
#include "analyze/profile/profile.h"

#define DEFAULT_MIN_SHARE 0.01
#define SMALL_FINDING 0.5
/* A report is clean only if its limit is within this factor of the threshold, up to a point. */
#define LIMIT_TOLERANCE 5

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
	bool wants_traffic, wants_source, wants_evidence, skips_findings;
	bool wants_whole_sources; /* for patches */
	bool with_arguments;	  /* all that the recording holds of the command */
	const char *vmlinux;	  /* for analyze_file(); may be nullptr */
	bool shows_all; /* list every line with a HITM, and all the accesses that a PMU sampled */
	struct selection selection;
	double min_share;
	double threshold; /* the share that the user cares about; 0 stands for DEFAULT_MIN_SHARE */
	bool keeps_small_findings; /* those down to SMALL_FINDING times `min_share` */
	struct thread_filter threads;
	string_vec objects; /* if there are any, a finding must mention one */
};

/* The largest cost that may stay unknown in a conclusive report. */
static inline double tolerated_share(const struct report_options *options)
{
	double threshold = options->threshold > 0 ? options->threshold : DEFAULT_MIN_SHARE;

	return fmax(threshold, LIMIT_TOLERANCE * fmin(threshold, DEFAULT_MIN_SHARE));
}
