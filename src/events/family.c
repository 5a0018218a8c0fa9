// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/family.h"

#include "util/clock.h"

#include <errno.h>
#include <signal.h>

static void add_processes_in_scope(struct family *family)
{
	AUTO_VEC u32_vec pids = {};

	scope_processes(family->scope, &pids);
	vec_each (pid, &pids)
		hashmap_get(&family->members, *pid);
}

void family_init(struct family *family, const struct scope *scope)
{
	*family = (struct family){ .scope = scope };
	if (scope_is_attached(scope))
		add_processes_in_scope(family);
	else
		family->awaited = scope->launched;
}

bool family_has(const struct family *family, u32 pid)
{
	return !family->scope || hashmap_find(&family->members, pid);
}

/* A process can outlive its main thread. */
static bool is_long_gone(const struct family_member *member, u64 time)
{
	return member->ended && member->ended + SECOND < time && kill((pid_t)member->key, 0) != 0 &&
	       errno == ESRCH;
}

static void note_end(struct family *family, struct family_member *member, u64 time)
{
	member->ended = time;
	if (time < family->pruned + SECOND)
		return;
	family->pruned = time;
	hashmap_remove_if(&family->members, each, is_long_gone(each, time));
}

static void take_task(struct family *family, const struct task_row *task)
{
	struct family_member *member = hashmap_find(&family->members, task->pid);

	if (task->pid != task->tid)
		return;
	if (task->change == TASK_EXEC && family->awaited && task->pid == family->awaited) {
		hashmap_get(&family->members, task->pid);
		family->awaited = 0;
	} else if (task->change == TASK_START && family_has(family, task->parent_pid)) {
		hashmap_get(&family->members, task->pid)->ended = 0;
	} else if (task->change == TASK_START && member && member->ended) {
		hashmap_remove(&family->members, member); /* a stranger has its number now */
	} else if (task->change == TASK_EXIT && member) {
		note_end(family, member, task->time);
	}
}

bool family_take(struct family *family, enum table_id table, const void *row)
{
	if (!family->scope)
		return true;
	if (table == TABLE_MAPPINGS)
		return family_has(family, ((const struct mapping *)row)->pid);
	if (table == TABLE_TASKS) {
		take_task(family, row);
		return family_has(family, ((const struct task_row *)row)->pid);
	}
	/* The record of a fork or of the exec may have been among those lost. */
	if (table == TABLE_LOSSES)
		add_processes_in_scope(family);
	return true;
}

void family_free(struct family *family)
{
	hashmap_free(&family->members);
}
