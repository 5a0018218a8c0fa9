// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that a recorded program consists of. Unlike a report's other strings, these are raw. */
#pragma once

#include "format/source_state.h"
#include "util/text.h"

struct report_source {
	const char *path;
	const char *dialect; /* as in struct source_file */
	enum source_state state;
	char *text; /* nullptr unless it is unchanged */
};

struct report_sources {
	VEC(struct report_source) files; /* the user's own */
	string_vec programs;		 /* executables and libraries, but for the system's */
	u64 recorded_at;		 /* in nanoseconds of the wall clock; 0 if unknown */
};
