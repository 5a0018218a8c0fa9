// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/thread_names.h"

bool thread_names_update(thread_names *names, const struct task_row *task)
{
	if (task->change == TASK_EXIT || task->change == TASK_THREAD_POINTER)
		return true;

	const struct named_thread *known = hashmap_find(names, task->tid);
	struct named_thread updated = { .key = task->tid };
	const char *name = task->name ?: "";

	if (task->change == TASK_NAME && known && equal(known->name, name))
		return false;
	if (task->change == TASK_START && !*name)
		name = thread_names_get(names, task->parent_tid);
	snprintf(updated.name, sizeof(updated.name), "%s", name);
	*hashmap_get(names, task->tid) = updated;
	return true;
}

const char *thread_names_get(const thread_names *names, u32 tid)
{
	const struct named_thread *thread = hashmap_find(names, tid);

	return thread ? thread->name : "";
}

void thread_names_forget(thread_names *names, u32 tid)
{
	struct named_thread *thread = hashmap_find(names, tid);

	if (thread)
		hashmap_remove(names, thread);
}
