// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads of a run, by which every kind of report names them. */
#pragma once

#include "util/hashmap.h"

struct report_thread {
	u32 key; /* tid */
	u32 pid;
	const char *name; /* may be empty */
	double weight;	  /* of its samples */
};

typedef HASHMAP(struct report_thread) thread_map;

/* "worker", or "thread" if it has no name. */
const char *thread_name(const thread_map *threads, u32 tid);
/* "worker-4121". The caller frees it. */
char *thread_label(const thread_map *threads, u32 tid);
