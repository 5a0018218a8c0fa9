// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks up a recording's mappings, threads and allocations. */
#include "analyze/profile/profile.h"

/* The shim's clock is coarse, so it can date a death this much too early. */
#define DEATH_SLACK (10 * MILLISECOND)

enum {
	MAX_ALLOCATIONS_TRIED = 4096
};

const struct mapping *profile_mapping(const struct profile *profile, u32 id)
{
	const struct indexed_mapping *found = id ? hashmap_find(&profile->mappings, id) : nullptr;

	return found ? found->row : nullptr;
}

static const struct code_range *range_below(const struct profile *profile,
					    const struct access *access, u64 address)
{
	const struct code_map *map = &profile->code_maps.items[access->code_map];
	const struct {
		const struct code_range *items;
		size_t count;
	} ranges = { map->count ? profile->code_ranges.items + map->first : nullptr, map->count };
	size_t below = vec_partition_point(&ranges, range, range->start <= address);

	return below ? &ranges.items[below - 1] : nullptr;
}

const struct mapping *profile_code_at(const struct profile *profile, const struct access *access,
				      u64 ip)
{
	const struct code_range *range = range_below(profile, access, ip);

	if (is_kernel_address(ip))
		return profile->kernel;

	return range && ip < range->end ? profile_mapping(profile, range->mapping) : nullptr;
}

const struct mapping *profile_code_below(const struct profile *profile, const struct access *access,
					 u64 address)
{
	const struct code_range *range = range_below(profile, access, address);

	return is_kernel_address(address) ? profile->kernel
	       : range			  ? profile_mapping(profile, range->mapping)
					  : nullptr;
}

const struct event_row *profile_event(const struct profile *profile, u32 id)
{
	const struct event_count *found = hashmap_find(&profile->event_counts, id);

	return found ? found->row : nullptr;
}

const struct access *profile_first_touch(const struct profile *profile, const struct access *access)
{
	const struct touched_page *page = hashmap_find(
		&profile->first_touches, place_of_line(access->place, profile->page_size));

	return page ? &page->fault : nullptr;
}

bool profile_threads_coexist(const struct profile *profile, u32 tid, u32 other_tid)
{
	const struct thread *a = hashmap_find(&profile->threads, tid),
			    *b = hashmap_find(&profile->threads, other_tid);

	return !a || !b || ((!a->end || b->start < a->end) && (!b->end || a->start < b->end));
}

static int by_place_and_time(const void *a, const void *b)
{
	const struct allocation *x = a, *y = b;

	int order = COMPARE(x->pid, y->pid) ?: COMPARE(x->address, y->address);

	if (order)
		return order;
	return COMPARE(x->time, y->time) ?: COMPARE(x->freed, y->freed);
}

const struct allocation *profile_allocation(const struct profile *profile,
					    const struct access *access)
{
	const struct allocation key = { .pid = access->sample->pid,
					.address = access->address,
					.time = UINT64_MAX };
	const struct allocation *best = nullptr;
	size_t at = vec_partition_point(&profile->allocations, other,
					by_place_and_time(other, &key) < 0);
	u64 time = access->sample->time;

	for (size_t tried = 0; at-- && tried < MAX_ALLOCATIONS_TRIED; tried++) {
		const struct allocation *other = &profile->allocations.items[at];

		if (other->pid != key.pid ||
		    key.address - other->address >= profile->largest_allocation)
			break;
		if (key.address - other->address < other->size && other->time <= time &&
		    (!other->freed || time <= other->freed + DEATH_SLACK) &&
		    (!best || other->time > best->time))
			best = other;
	}
	return best;
}

static void index_allocations(struct profile *profile)
{
	auto all = &profile->allocations;
	size_t kept = 0;

	vec_append(all, profile->recording->allocations.items,
		   profile->recording->allocations.count);
	vec_sort(all, by_place_and_time);
	vec_each (row, all) {
		const struct allocation *last = kept ? &all->items[kept - 1] : nullptr;

		/* The row that tells of an object's end replaces the one that told of its start. */
		kept -= last && last->pid == row->pid && last->address == row->address &&
			last->time == row->time;
		all->items[kept++] = *row;
		profile->largest_allocation = MAX(profile->largest_allocation, row->size);
	}
	all->count = kept;
}

static int by_thread_pointer(const void *a, const void *b)
{
	return COMPARE((*(const struct task_row *const *)a)->address,
		       (*(const struct task_row *const *)b)->address);
}

static void index_threads(struct profile *profile)
{
	vec_each (task, &profile->recording->tasks) {
		const struct thread *parent = hashmap_find(&profile->threads, task->parent_tid);
		const char *inherited = parent ? parent->name : nullptr;
		struct thread *thread = hashmap_get(&profile->threads, task->tid);

		thread->pid = task->pid;
		if (task->change == TASK_START) {
			/* A number that is used again stands for both threads. */
			thread->start = thread->start ?: task->time;
			thread->end = 0;
			thread->name = inherited;
		} else if (task->change == TASK_EXIT) {
			thread->end = task->time;
		} else if (task->change == TASK_THREAD_POINTER) {
			vec_push(&profile->thread_pointers, task);
		}
		if (is_set(task->name))
			thread->name = task->name;
	}
	vec_sort(&profile->thread_pointers, by_thread_pointer);
}

void index_recording(struct profile *profile)
{
	vec_each (mapping, &profile->recording->mappings) {
		hashmap_get(&profile->mappings, mapping->id)->row = mapping;
		profile->kernel =
			starts_with(mapping->path, KERNEL_PATH) ? mapping : profile->kernel;
	}
	vec_each (event, &profile->recording->events)
		hashmap_get(&profile->event_counts, event->id)->row = event;
	nodes_init(&profile->nodes, profile->recording, profile->page_size);
	vec_each (usage, &profile->recording->usage)
		parallelism_add_usage(&profile->parallelism, usage->start, usage->time,
				      usage->cpu_time);
	index_threads(profile);
	index_allocations(profile);
}
