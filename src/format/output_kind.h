// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells our own earlier outputs, which may be replaced, from the user's other files. */
#pragma once

#include "util/error.h"

/* In the gzip header of our pprof files. */
#define PROFILE_COMMENT "memc2c profile"

enum output_kind {
	OUTPUT_RECORDING,
	OUTPUT_PAGE,
	OUTPUT_SARIF,
	OUTPUT_PROFILE,
	OUTPUT_TRACE,
	OUTPUT_COUNTS,
	OUTPUT_METRICS,
	OUTPUT_BASELINE
};

/* True if nothing has that name, or an empty file, or an earlier output of that kind. */
bool output_may_replace(const char *path, enum output_kind kind, struct error *error);
/* Counts may also be added to a log: any text that is neither a program nor another output. */
bool output_may_append_counts(const char *path, struct error *error);
