// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/heap/reader.h"

#include "os/preload.h"
#include "util/clock.h"
#include "util/text.h"

enum {
	MAX_REMEMBERED = 1 << 14,
	REVIEWS_AT_ONCE = 16
};

#define RECHECK_AFTER (50 * MILLISECOND)

bool heap_preload(struct error *error)
{
	return preload_library(HEAP_SHIM_FILE, error);
}

static struct shim_image *find_image(struct heap_reader *reader, const struct process *process)
{
	struct shim_image *image = hashmap_get(&reader->images, process->space);

	vec_each (mapping, &process->mappings) {
		if (image->root || !equal(path_basename(mapping->path), HEAP_SHIM_FILE))
			continue;

		struct module *module = modules_get(&reader->live->modules, mapping);
		const struct symbol *symbol =
			module ? module_symbol_named(module, SHADOW_ROOT_SYMBOL) : nullptr;

		image->root = symbol ? symbol->address + module_bias(module, mapping) : 0;
	}
	reader->found_shim |= image->root != 0;
	return image;
}

/* Starting a thread allocates, so if the shim has seen nothing by then, it is being bypassed. */
static void check_for_bypass(struct heap_reader *reader, struct shim_image *image, u32 pid)
{
	if (image->in_use || reader->told_of_bypass)
		return;
	image->in_use = shadow_is_in_use(&(struct shadow){ pid, image->root });
	if (image->in_use)
		return;
	reader->told_of_bypass = true;
	sink_fact(
		reader->live->out, "note",
		"--heap has no allocation sites for a program that has a sanitizer's allocator, or one linked into it. Build it without that to see them.",
		0);
}

static u64 full_time(u32 milliseconds)
{
	u64 current = now() / MILLISECOND;

	return (current + (i32)(milliseconds - (u32)current)) * MILLISECOND;
}

static void record_death(struct heap_reader *reader, struct seen_allocation *seen, u32 died)
{
	seen->row.freed = full_time(died);
	sink_put(reader->live->out, TABLE_ALLOCATIONS, &seen->row);
}

static bool is_known(const struct seen_allocation *seen, const struct heap_object *object)
{
	if (!seen->object.where || seen->object.site != object->site ||
	    seen->object.size != object->size)
		return false;
	return object->marked ? !seen->row.freed : seen->object.life.born == object->life.born;
}

static void remember(struct heap_reader *reader, const struct process *process,
		     const struct heap_object *object, u32 time)
{
	const struct mapping *code = process_mapping(process, object->site);
	struct seen_allocation *seen =
		hashmap_get(&reader->alive, { process->space, object->start });
	u32 born = object->life.born;

	if (is_known(seen, object))
		return;
	/* A mark has no time of birth, but it came after the last object in its place. */
	if (object->marked && seen->object.where)
		born = seen->row.freed ? MIN(time, (u32)(seen->row.freed / MILLISECOND)) : time;
	if (seen->object.where && !seen->row.freed)
		record_death(reader, seen, born);
	seen->object = *object;
	seen->shadow_root = find_image(reader, process)->root;
	seen->row = (struct allocation){ .time = full_time(born),
					 .address = object->start,
					 .size = object->size,
					 .ip = object->site,
					 .pid = process->key,
					 .mapping = code ? code->id : 0 };
	sink_put(reader->live->out, TABLE_ALLOCATIONS, &seen->row);
}

void heap_look_up(struct heap_reader *reader, const struct sample *sample)
{
	const struct process *process = spaces_process(&reader->live->spaces, sample->pid);
	const struct mapping *data = process_mapping(process, sample->address);

	if (reader->checked.count + reader->images.count >= MAX_REMEMBERED) {
		hashmap_free(&reader->checked);
		hashmap_free(&reader->images);
	}
	if (reader->alive.count >= MAX_REMEMBERED)
		hashmap_free(&reader->alive);

	struct shim_image *image = find_image(reader, process);

	/* One thread's objects cannot be contended. */
	if (!image->root || process->threads < 2)
		return;
	check_for_bypass(reader, image, sample->pid);
	if (!sample->address || (data && data->inode))
		return;

	struct checked_address *checked =
		hashmap_get(&reader->checked, { process->space, sample->address });

	if (checked->time && sample->time - checked->time < RECHECK_AFTER)
		return;
	checked->time = sample->time;

	u32 time = sample->time / MILLISECOND;
	struct heap_object object;

	if (shadow_find(&(struct shadow){ sample->pid, image->root }, sample->address,
			data ? data->start : sample->address, time, &object))
		remember(reader, process, &object, time);
}

void heap_review(struct heap_reader *reader)
{
	for (size_t i = 0; i < MIN(reader->alive.count, REVIEWS_AT_ONCE); i++) {
		struct seen_allocation *seen =
			&reader->alive.items[reader->next_review++ % reader->alive.count];
		const struct process *process =
			hashmap_find(&reader->live->spaces.processes, seen->row.pid);

		if (seen->row.freed || !process || process->space != seen->key.space)
			continue;

		u32 died = shadow_time_of_death(
			&(struct shadow){ seen->row.pid, seen->shadow_root }, &seen->object);

		if (died)
			record_death(reader, seen, died);
	}
}

void heap_reader_free(struct heap_reader *reader)
{
	hashmap_free(&reader->checked);
	hashmap_free(&reader->alive);
	hashmap_free(&reader->images);
}
