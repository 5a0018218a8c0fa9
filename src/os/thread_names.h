// SPDX-License-Identifier: GPL-2.0-or-later
/* The names of the live threads, kept from task rows. */
#pragma once

#include "os/procfs.h"
#include "util/hashmap.h"

struct named_thread {
	u32 key; /* tid */
	char name[THREAD_NAME_SIZE];
};

typedef HASHMAP(struct named_thread) thread_names;

/*
 * A thread that starts without a name gets its parent's. False if the row only repeats a name.
 * Exits change nothing, since some callers want the name afterwards.
 */
bool thread_names_update(thread_names *names, const struct task_row *task);
/* "" if unknown. It is valid until the next change. */
const char *thread_names_get(const thread_names *names, u32 tid);
void thread_names_forget(thread_names *names, u32 tid);
