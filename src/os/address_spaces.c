// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/address_spaces.h"

struct process *spaces_process(struct spaces *spaces, u32 pid)
{
	struct process *process = hashmap_get(&spaces->processes, pid);

	if (!process->space)
		process->space = ++spaces->last_space;
	return process;
}

void spaces_forget_process(struct spaces *spaces, u32 pid)
{
	struct process *process = spaces_process(spaces, pid);

	vec_free(&process->mappings);
	hashmap_remove(&spaces->processes, process);
}

static void forget_thread(struct spaces *spaces, u32 tid)
{
	struct live_thread *thread = hashmap_find(&spaces->threads, tid);
	struct process *process = thread ? hashmap_find(&spaces->processes, thread->pid) : nullptr;

	if (thread)
		hashmap_remove(&spaces->threads, thread);
	if (process && --process->threads == 0)
		spaces_forget_process(spaces, process->key);
}

struct live_thread *spaces_thread(struct spaces *spaces, u32 pid, u32 tid)
{
	struct live_thread *thread = hashmap_find(&spaces->threads, tid);

	if (thread && thread->pid == pid)
		return thread;
	forget_thread(spaces, tid);
	spaces_process(spaces, pid)->threads++;
	thread = hashmap_get(&spaces->threads, tid);
	thread->pid = pid;
	return thread;
}

static struct process *renew_space(struct spaces *spaces, u32 pid)
{
	struct process *process = spaces_process(spaces, pid);

	process->space = ++spaces->last_space;
	process->mappings.count = 0;
	return process;
}

void spaces_apply_task(struct spaces *spaces, const struct task_row *task)
{
	if (task->change == TASK_EXIT) {
		forget_thread(spaces, task->tid);
		return;
	}

	struct live_thread *thread = spaces_thread(spaces, task->pid, task->tid);

	if (task->change == TASK_THREAD_POINTER)
		thread->thread_pointer = task->address;
	if (task->change == TASK_START || task->change == TASK_EXEC)
		*thread = (struct live_thread){ .key = task->tid,
						.pid = task->pid,
						.started = task->time };
	if (task->change == TASK_EXEC)
		renew_space(spaces, task->pid)->described = true;
	if (task->change == TASK_START && task->pid == task->tid && task->pid != task->parent_pid) {
		struct process *child = renew_space(spaces, task->pid);
		const struct process *parent = hashmap_find(&spaces->processes, task->parent_pid);

		child->described = parent && parent->described;
		if (parent)
			vec_append(&child->mappings, parent->mappings.items,
				   parent->mappings.count);
	}
}

static u64 mapping_end(const struct mapping *mapping)
{
	return mapping->start + MIN(mapping->size, UINT64_MAX - mapping->start);
}

void spaces_apply_mapping(struct spaces *spaces, const struct mapping *mapping)
{
	struct process *process = spaces_process(spaces, mapping->pid);
	auto all = &process->mappings;
	u64 end = mapping_end(mapping);
	size_t first = vec_partition_point(all, old, mapping_end(old) <= mapping->start);
	size_t after = vec_partition_point(all, old, old->start < end);
	struct mapping pieces[3];
	size_t count = 0;

	if (end == mapping->start)
		return;
	process->code_version += !!(mapping->flags & MAPPING_EXECUTABLE);
	if (first < after && all->items[first].start < mapping->start) {
		pieces[count] = all->items[first];
		pieces[count++].size = mapping->start - all->items[first].start;
	}
	pieces[count++] = *mapping;
	if (first < after && mapping_end(&all->items[after - 1]) > end) {
		struct mapping *tail = &pieces[count++];

		*tail = all->items[after - 1];
		tail->offset += end - tail->start;
		tail->size = mapping_end(tail) - end;
		tail->start = end;
	}

	size_t moved = all->count - after;

	vec_extend(all, count);
	memmove(all->items + first + count, all->items + after, moved * sizeof(*mapping));
	memcpy(all->items + first, pieces, count * sizeof(*mapping));
	all->count = first + count + moved;
}

void spaces_free(struct spaces *spaces)
{
	vec_each (process, &spaces->processes)
		vec_free(&process->mappings);
	hashmap_free(&spaces->processes);
	hashmap_free(&spaces->threads);
}

const struct mapping *process_mapping(const struct process *process, u64 address)
{
	size_t below = vec_partition_point(&process->mappings, mapping, mapping->start <= address);
	const struct mapping *mapping = below ? &process->mappings.items[below - 1] : nullptr;

	return mapping && address - mapping->start < mapping->size ? mapping : nullptr;
}

bool process_may_write(const struct process *process, u64 address)
{
	/* Perf events do not tell of mremap(), which moves memory to just below another mapping. */
	const u64 lowest_move = 1ULL << 32, widest_move = 1ULL << 36;
	const struct mapping *mapping = process_mapping(process, address);
	size_t next = vec_partition_point(&process->mappings, each, each->start <= address);

	if (mapping)
		return mapping->flags & MAPPING_WRITABLE;
	return address >= lowest_move && next < process->mappings.count &&
	       process->mappings.items[next].start - address < widest_move;
}

const struct mapping *process_code_below(const struct process *process, u64 address)
{
	size_t below = vec_partition_point(&process->mappings, mapping, mapping->start <= address);

	while (below--)
		if (process->mappings.items[below].flags & MAPPING_EXECUTABLE)
			return &process->mappings.items[below];
	return nullptr;
}

static u64 shared_backing(const struct mapping *mapping)
{
	/* System V segments use their ids as inode numbers, on the device of all shared memory. */
	const u64 file[] = { mapping->device, mapping->inode, starts_with(mapping->path, "/SYSV") };

	return hash_bytes(file, sizeof(file)) | 1ULL << 63;
}

struct place process_place(const struct process *process, const struct mapping *mapping,
			   u64 address)
{
	if (is_kernel_address(address))
		return (struct place){ KERNEL_PID, address };
	if (mapping && (mapping->flags & MAPPING_SHARED) && (mapping->device || mapping->inode))
		return (struct place){ shared_backing(mapping),
				       address - mapping->start + mapping->offset };
	return (struct place){ process->space, address };
}

u64 process_address_of(const struct process *process, struct place place, u32 turn)
{
	AUTO_VEC u64_vec addresses = {};

	if (!place_is_shared(place))
		return place.backing == process->space ? place.position : 0;
	vec_each (mapping, &process->mappings)
		if ((mapping->flags & MAPPING_SHARED) &&
		    place.position - mapping->offset < mapping->size &&
		    shared_backing(mapping) == place.backing)
			vec_push(&addresses, mapping->start + place.position - mapping->offset);
	return addresses.count ? addresses.items[turn % addresses.count] : 0;
}
