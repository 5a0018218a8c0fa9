// SPDX-License-Identifier: GPL-2.0-or-later
/* Analyses a session's history interval by interval, and saves its last minute. */
#pragma once

#include "record/session.h"
#include "report/look.h"
#include "watch/history.h"

struct watch {
	struct history history; /* the session's rows go here */
	u64 looked, forgot;	/* when last */
	trend_vec trends;
};

/* Call it before each session. The watch starts zeroed, and keeps its trends from one to the next.
 */
void watch_begin(struct watch *watch);
/* Analyses the time from the last look until `time`, and forgets what is no longer needed. */
struct look watch_look(struct watch *watch, struct session *session, u64 time, bool wants_source);
/* Writes the last minute before `time` as a recording, with its names. */
bool watch_save(struct watch *watch, struct modules *modules, u64 time, const char *path,
		struct error *error);
void watch_free(struct watch *watch);
