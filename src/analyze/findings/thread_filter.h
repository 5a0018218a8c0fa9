// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads that the user asked about. */
#pragma once

#include "report/threads.h"
#include "util/text.h"

/* A thread needs one of the tids or names, and one of the pids. Empty lists ask nothing. */
struct thread_filter {
	u32_vec tids, pids;
	string_vec names;
};

bool thread_filter_is_empty(const struct thread_filter *filter);
bool thread_filter_passes(const struct thread_filter *filter, const thread_map *threads, u32 tid);
void thread_filter_free(struct thread_filter *filter);
