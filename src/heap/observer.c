// SPDX-License-Identifier: GPL-2.0-or-later
#include "heap/observer.h"

#include "core/clock.h"
#include "core/preload.h"
#include "core/text.h"
#include "heap/shadow.h"

enum {
	MAX_REMEMBERED = 1 << 14,
	REVIEWS_AT_ONCE = 16,
	ENTRIES_AT_ONCE = 256,
	MAX_MEGABYTES = 1 << 16,
	COARSE_TICK_MS = 10
};

#define RECHECK_AFTER (50 * MILLISECOND)

bool heap_preload(struct error *error)
{
	return preload_library(HEAP_SHIM_FILE, error);
}

struct search {
	u32 pid;
	u64 directory, address;
	u32 time; /* milliseconds */
	struct seen_allocation best;
};

static u64 locate_entry(const struct search *search, enum shadow_array array, u64 index)
{
	u64 tag = shadow_tag(array, index), slot = 1, entry = 0;

	for (unsigned probe = 0; probe < SHADOW_MAX_PROBES && slot && !entry; probe++) {
		if (!process_read(search->pid,
				  search->directory + shadow_slot(tag, probe) * sizeof(slot), &slot,
				  sizeof(slot)))
			break;
		entry = shadow_entry_address(slot, tag, index);
	}
	return entry;
}

/* Notes are never erased, so of those that cover the address at that time, the latest is right. */
static void consider(struct search *search, u64 start, u64 size, const union shadow_entry *entry,
		     u64 where)
{
	if (search->address - start >= size || (i32)(search->time - entry->born) < 0 ||
	    (entry->died && (i32)(search->time - entry->died) > COARSE_TICK_MS))
		return;
	if (search->best.entry && ((i32)(entry->born - search->best.born) ?: !entry->died) <= 0)
		return;
	search->best = (struct seen_allocation){
		.row = { .address = start,
			 .size = size,
			 .ip = entry->site_and_size & ((1ULL << SHADOW_SITE_BITS) - 1) },
		.entry = where,
		.born = entry->born,
	};
}

static void consider_extent(struct search *search, const union shadow_entry *extent)
{
	union shadow_entry entry;

	if (search->address - extent->start >= extent->size)
		return;

	u64 where = locate_entry(search, shadow_start_array(extent->start),
				 extent->start >> shadow_shift(SHADOW_STARTS));

	if (process_read(search->pid, where, &entry, sizeof(entry)) &&
	    entry.site_and_size >> SHADOW_SITE_BITS == shadow_size_code(extent->size))
		consider(search, extent->start, extent->size, &entry, where);
}

/* Looks at `reach` entries, from the address's own downwards. */
static void scan(struct search *search, enum shadow_array array, u64 reach)
{
	union shadow_entry entries[ENTRIES_AT_ONCE];

	for (u64 end = (search->address >> shadow_shift(array)) + 1, count; reach && end;
	     end -= count, reach -= count) {
		count = MIN(MIN(reach, ENTRIES_AT_ONCE), (end - 1) % (1U << SHADOW_LEAF_BITS) + 1);

		u64 first = end - count, where = locate_entry(search, array, first);
		size_t got = where ? process_read(search->pid, where, entries,
						  count * sizeof(*entries)) /
					     sizeof(*entries)
				   : 0;

		for (size_t i = 0; i < got; i++) {
			u64 size = entries[i].site_and_size >> SHADOW_SITE_BITS;

			if (array >= SHADOW_PAGES)
				consider_extent(search, &entries[i]);
			else if (size < SHADOW_LARGE)
				consider(search,
					 (first + i) << shadow_shift(array) |
						 (array == SHADOW_ODD_STARTS ? 8 : 0),
					 size, &entries[i], where + i * sizeof(*entries));
		}
		if (search->best.entry)
			return;
	}
}

static u64 find_directory(struct heap_observer *observer, const struct process *process)
{
	struct shim_image *image = table_get(&observer->images, process->space);

	vec_each (mapping, &process->mappings) {
		if (image->directory || !equal(path_basename(mapping->path), HEAP_SHIM_FILE))
			continue;

		struct module *module = modules_get(&observer->tracker->modules, mapping);
		const struct symbol *symbol =
			module ? module_symbol_named(module, SHADOW_DIRECTORY_SYMBOL) : NULL;

		image->directory = symbol ? symbol->address + module_bias(module, mapping) : 0;
	}
	observer->found_shim |= image->directory != 0;
	return image->directory;
}

static u64 full_time(u32 milliseconds)
{
	u64 current = now() / MILLISECOND;

	return (current + (i32)(milliseconds - (u32)current)) * MILLISECOND;
}

static void record_death(struct heap_observer *observer, struct seen_allocation *seen, u32 died)
{
	seen->row.freed = full_time(died);
	sink_put(observer->tracker->out, TABLE_ALLOCATIONS, &seen->row);
}

static void remember(struct heap_observer *observer, const struct process *process,
		     struct seen_allocation *found)
{
	const struct mapping *code = process_mapping(process, found->row.ip);
	struct seen_allocation *seen =
		table_get(&observer->alive, { process->space, found->row.address });

	if (seen->entry && seen->born == found->born)
		return;
	if (seen->entry && !seen->row.freed)
		record_death(observer, seen, found->born);
	found->key = seen->key;
	found->row.time = full_time(found->born);
	found->row.pid = process->key;
	found->row.mapping = code ? code->id : 0;
	*seen = *found;
	sink_put(observer->tracker->out, TABLE_ALLOCATIONS, &seen->row);
}

void heap_observe(struct heap_observer *observer, const struct sample *sample)
{
	const struct process *process = spaces_process(&observer->tracker->spaces, sample->pid);
	const struct mapping *data = process_mapping(process, sample->address);

	if (observer->checked.count + observer->images.count >= MAX_REMEMBERED) {
		table_free(&observer->checked);
		table_free(&observer->images);
	}
	if (observer->alive.count >= MAX_REMEMBERED)
		table_free(&observer->alive);

	struct search search = { .pid = sample->pid,
				 .directory = find_directory(observer, process),
				 .address = sample->address,
				 .time = sample->time / MILLISECOND };

	/* One thread's objects cannot be contended. */
	if (!search.directory || !sample->address || process->threads < 2 || (data && data->inode))
		return;

	struct checked_address *checked =
		table_get(&observer->checked, { process->space, sample->address });

	if (checked->time && sample->time - checked->time < RECHECK_AFTER)
		return;
	checked->time = sample->time;
	scan(&search, SHADOW_ODD_STARTS, 1);
	scan(&search, SHADOW_STARTS, ENTRIES_AT_ONCE + 1);
	scan(&search, SHADOW_PAGES, ENTRIES_AT_ONCE + 1);
	if (!search.best.entry)
		scan(&search, SHADOW_MEGABYTES,
		     data ? MIN((sample->address - data->start) / (1 << 20) + ENTRIES_AT_ONCE,
				MAX_MEGABYTES)
			  : ENTRIES_AT_ONCE);
	if (search.best.entry)
		remember(observer, process, &search.best);
}

void heap_review(struct heap_observer *observer)
{
	for (size_t i = 0; i < MIN(observer->alive.count, REVIEWS_AT_ONCE); i++) {
		struct seen_allocation *seen =
			&observer->alive.items[observer->next_review++ % observer->alive.count];
		const struct process *process =
			table_find(&observer->tracker->spaces.processes, seen->row.pid);
		union shadow_entry entry;

		if (seen->row.freed || !process || process->space != seen->key.space ||
		    !process_read(seen->row.pid, seen->entry, &entry, sizeof(entry)))
			continue;
		if (entry.born != seen->born || entry.died)
			record_death(observer, seen,
				     entry.born != seen->born ? entry.born : entry.died);
	}
}

void heap_observer_free(struct heap_observer *observer)
{
	table_free(&observer->checked);
	table_free(&observer->alive);
	table_free(&observer->images);
}
