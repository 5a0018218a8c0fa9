// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/thread_filter.h"

bool thread_filter_is_empty(const struct thread_filter *filter)
{
	return !filter->tids.count && !filter->pids.count && !filter->names.count;
}

bool thread_filter_passes(const struct thread_filter *filter, const thread_map *threads, u32 tid)
{
	const struct report_thread *thread = hashmap_find(threads, tid);

	if (filter->pids.count && !(thread && u32_vec_has(&filter->pids, thread->pid)))
		return false;
	if (!filter->tids.count && !filter->names.count)
		return true;
	vec_each (name, &filter->names)
		if (thread && equal(thread->name, *name))
			return true;
	return u32_vec_has(&filter->tids, tid);
}

void thread_filter_free(struct thread_filter *filter)
{
	vec_free(&filter->tids);
	vec_free(&filter->pids);
	vec_free(&filter->names);
}
