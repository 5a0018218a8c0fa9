// SPDX-License-Identifier: GPL-2.0-or-later
#include "names/follower.h"

#include "format/order.h"

enum {
	MAX_WAITING_CHANGES = 1 << 14,
	RECENT_FRAMES = 1 << 17, /* twice as many as number_stack() remembers */
	MAX_THREAD_POINTERS = 1 << 12,
	MAX_THREAD_BLOCK = 1 << 20,
};

static void sort_changes(struct follower *self)
{
	if (self->unsorted)
		sort_by_time(self->changes.items + self->applied,
			     self->changes.count - self->applied, sizeof(struct space_change),
			     offsetof(struct space_change, time));
	self->unsorted = false;
}

static void apply_changes_until(struct follower *self, u64 time)
{
	sort_changes(self);
	for (; self->applied < self->changes.count; self->applied++) {
		const struct space_change *change = &self->changes.items[self->applied];

		if (change->time > time)
			return;
		if (change->is_task)
			spaces_apply_task(&self->spaces, &change->task);
		else
			spaces_apply_mapping(&self->spaces, &change->mapping);
	}
	self->changes.count = self->applied = 0;
}

/* Where no samples come, the older half of the changes cannot wait for one. */
static void make_room(struct follower *self)
{
	sort_changes(self);
	apply_changes_until(
		self, self->changes.items[MAX(self->applied, self->changes.count / 2) - 1].time);
	self->changes.count -= self->applied;
	memmove(self->changes.items, self->changes.items + self->applied,
		self->changes.count * sizeof(struct space_change));
	self->applied = 0;
}

static void add_change(struct follower *self, const struct space_change *change)
{
	if (self->changes.count >= MAX_WAITING_CHANGES)
		make_room(self);
	if (self->changes.count && change->time < vec_last(&self->changes)->time)
		self->unsorted = true;
	vec_push(&self->changes, *change);
}

static void take_task(struct follower *self, struct task_row task)
{
	auto pointers = &self->thread_pointers;

	if (task.change == TASK_THREAD_POINTER) {
		if (pointers->count >= MAX_THREAD_POINTERS) {
			auto dropped = &pointers->items[self->dropped_pointers++ % pointers->count];

			hashmap_remove(pointers, dropped);
		}
		hashmap_get(pointers, { task.pid, task.address });
	}
	task.name = "";
	add_change(self,
		   &(struct space_change){ .time = task.time, .is_task = true, .task = task });
}

static void take_mapping(struct follower *self, struct mapping mapping)
{
	bool is_kernel = starts_with(mapping.path, KERNEL_PATH);

	/* A long run can map any number of data files, so their names are not kept. */
	if (is_kernel || (mapping.flags & MAPPING_EXECUTABLE)) {
		mapping.path = pool_add(&self->strings, mapping.path);
		mapping.identity = pool_add(&self->strings, mapping.identity);
	} else {
		mapping.path = starts_with(mapping.path, "/SYSV") ? "/SYSV" : "";
		mapping.identity = "";
	}
	if (is_kernel)
		self->kernel = mapping;
	add_change(self, &(struct space_change){ .time = mapping.time, .mapping = mapping });
}

static void take_frame(struct follower *self, const struct stack_frame *frame)
{
	size_t slot = frame->id % RECENT_FRAMES;

	while (self->recent_frames.count <= slot)
		vec_push(&self->recent_frames, {});
	self->recent_frames.items[slot] = *frame;
}

void follower_take(struct follower *follower, enum table_id table, const void *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (table == TABLE_TASKS)
			take_task(follower, ((const struct task_row *)rows)[i]);
		else if (table == TABLE_MAPPINGS)
			take_mapping(follower, ((const struct mapping *)rows)[i]);
		else if (table == TABLE_STACKS)
			take_frame(follower, (const struct stack_frame *)rows + i);
	}
}

const struct process *follower_process(struct follower *follower, u64 time, u32 pid)
{
	if (follower->changes.count)
		apply_changes_until(follower, time);
	return spaces_process(&follower->spaces, pid);
}

const struct mapping *follower_mapping(const struct follower *follower,
				       const struct process *process, u64 address)
{
	if (is_kernel_address(address))
		return follower->kernel.id ? &follower->kernel : nullptr;
	return process_mapping(process, address);
}

const struct stack_frame *follower_frame(const struct follower *follower, u32 id)
{
	size_t slot = id % RECENT_FRAMES;

	if (!id || slot >= follower->recent_frames.count ||
	    follower->recent_frames.items[slot].id != id)
		return nullptr;
	return &follower->recent_frames.items[slot];
}

u64 follower_thread_pointer(const struct follower *follower, u32 pid, u64 address)
{
	u64 nearest = UINT64_MAX;

	vec_each (pointer, &follower->thread_pointers)
		if (pointer->key.pid == pid && pointer->key.address > address)
			nearest = MIN(nearest, pointer->key.address);
	return nearest != UINT64_MAX && nearest - address <= MAX_THREAD_BLOCK ? nearest : 0;
}

void follower_free(struct follower *follower)
{
	spaces_free(&follower->spaces);
	vec_free(&follower->changes);
	vec_free(&follower->recent_frames);
	hashmap_free(&follower->thread_pointers);
	pool_free(&follower->strings);
}
