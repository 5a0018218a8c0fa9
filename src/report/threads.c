// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/threads.h"

const char *thread_name(const thread_map *threads, u32 tid)
{
	const struct report_thread *thread = hashmap_find(threads, tid);

	return thread && *thread->name ? thread->name : "thread";
}

char *thread_label(const thread_map *threads, u32 tid)
{
	return format("%s-%u", thread_name(threads, tid), tid);
}
