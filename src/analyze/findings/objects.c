// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/objects.h"

#include "analyze/findings/callers.h"

#include <inttypes.h>

enum {
	MAX_JOINED_MEMBERS = 3,
	MAX_THREAD_BLOCK = 1 << 20
};

static u64 thread_pointer_above(const struct profile *profile, const struct access *access)
{
	size_t at = vec_partition_point(&profile->thread_pointers, task,
					(*task)->address <= access->address);

	for (; at < profile->thread_pointers.count; at++) {
		const struct task_row *task = profile->thread_pointers.items[at];

		if (task->address - access->address > MAX_THREAD_BLOCK)
			break;
		if (task->pid == access->sample->pid)
			return task->address;
	}
	return 0;
}

struct object find_object(struct analysis *analysis, const struct access *access)
{
	const struct profile *profile = &analysis->profile;
	const struct sample *sample = access->sample;
	struct data_query query = {
		.code = { profile_mapping(profile, access->code_mapping), sample->ip },
		.stack = sample->stack,
		.address = access->address - access->skipped,
		.size = MAX(sample->size, 1),
		.has_base = sample->flags & SAMPLE_HAS_BASE,
		.base_offset = (i32)sample->base_offset,
		.image = profile_code_below(profile, access, access->address),
		.thread_pointer = thread_pointer_above(profile, access),
	};

	query.caller_count = find_callers(analysis, access, query.callers, MAX_DATA_CALLERS);

	struct object object = { .datum = names_data(analysis->names, &query),
				 .allocation = profile_allocation(profile, access),
				 .touched = access->place.position,
				 .is_exact = sample->probe };

	object.start = access->place.position - (access->address - object.datum.row.base);
	return object;
}

static int object_rank(const struct object *object)
{
	const struct type *type = object->datum.type;

	if (object_is_variable(object))
		return type ? 4 : 3;
	if (!type)
		return 0;
	return type->has_user_record ? 2 : 1;
}

static bool overlap(u64 start, u64 size, u64 other_start, u64 other_size)
{
	return start - other_start < other_size || other_start - start < size;
}

bool objects_took_turns(const struct object *a, const struct object *b)
{
	const struct allocation *x = a->allocation, *y = b->allocation;

	if (x && y)
		return x != y && overlap(x->address, x->size, y->address, y->size);
	return object_is_variable(a) && object_is_variable(b) && a->datum.type && b->datum.type &&
	       !equal(a->datum.row.name, b->datum.row.name) && objects_overlap(a, b);
}

bool objects_overlap(const struct object *a, const struct object *b)
{
	return overlap(a->start, a->datum.row.size, b->start, b->datum.row.size);
}

/* Whether the user's code takes these bytes for something else than `other` says they are. */
static bool contradicts(const struct object *object, const struct object *other)
{
	const struct type *own = object->datum.type, *theirs = other->datum.type;
	struct path path;

	if (object->by_library || object_is_variable(other) || !theirs)
		return false;
	/* An allocator has its own use for memory, before and after the user's. */
	if (other->by_library && other->idiom && !theirs->has_user_record)
		return true;
	if (!own || own->row.kind != TYPE_SCALAR)
		return false;
	object_path(other, object->start, own->row.size, &path);
	theirs = path_leaf(&path, theirs);
	return theirs->row.kind == TYPE_SCALAR && theirs->row.size == own->row.size &&
	       !equal(theirs->row.name, own->row.name);
}

static bool is_refuted(const struct object *object, const struct object *other)
{
	return other->is_exact && !object->is_exact && !object->idiom &&
	       other->touched - object->start < object->datum.row.size &&
	       contradicts(other, object);
}

void object_improve(struct object *object, const struct object *other, u64 position)
{
	if (is_refuted(object, other))
		object->datum = (struct datum){ .row = { .name = "", .file = "" } };

	int gain = object_rank(other) - object_rank(object);

	/* The code for an array's first element may need no index. */
	if (object->datum.row.storage == STORAGE_POINTEE &&
	    other->datum.row.storage == STORAGE_ELEMENT &&
	    object->datum.type == other->datum.type &&
	    equal(object->datum.row.name, other->datum.row.name))
		object->datum.row.storage = STORAGE_ELEMENT;
	/* A sample without its call chain may not show what the library was doing. */
	if (!object->idiom && !object->reaches_user && other->touched == position)
		object->idiom = other->idiom;
	if (position - other->start >= other->datum.row.size || contradicts(object, other) ||
	    (object_rank(object) && objects_took_turns(object, other)))
		return;
	if (gain > 0 || (!gain && other->datum.row.size > object->datum.row.size)) {
		object->datum = other->datum;
		object->start = other->start;
	}
}

void object_path(const struct object *object, u64 position, u32 size, struct path *path)
{
	type_path(object->datum.type, position - object->start, size, path);
}

const struct type *object_user_type(const struct object *object, const struct path *path,
				    size_t *steps_taken)
{
	const struct type *type = object->datum.type;

	*steps_taken = 0;
	while (type && !(type_is_user_record(type) && *type->row.name)) {
		if (*steps_taken == path->count)
			return nullptr;
		type = path->items[*steps_taken].type;
		*steps_taken += 1;
	}
	return type;
}

const char *object_noun(const struct object *object, const struct path *path)
{
	size_t steps;

	if (!object->idiom || object_is_variable(object) || object_user_type(object, path, &steps))
		return nullptr;
	return object->idiom->noun;
}

/* Whether the type of what a pointer led to says more than the name of the pointer. */
static bool goes_by_type(const struct datum *pointee)
{
	const struct type_row *type = &pointee->type->row;

	if (strchr(pointee->row.name, '.'))
		return false;
	return type->in_library || type->kind == TYPE_LOCK || !*pointee->row.name;
}

static void print_stem(FILE *out, const struct object *object, const struct path *path,
		       bool indexes)
{
	const struct data_name *row = &object->datum.row;
	const struct type *own = nullptr;
	size_t first = 0;

	if (!object_is_variable(object))
		own = object_user_type(object, path, &first);
	if (own)
		fputs(own->row.name, out);
	else if (row->storage == STORAGE_POINTEE && goes_by_type(&object->datum))
		fputs(object->datum.type->row.name, out);
	else if (row->storage == STORAGE_POINTEE && !path->count)
		fprintf(out, "*%s", row->name);
	else if (row->storage == STORAGE_ELEMENT)
		fprintf(out, "%s[]", row->name);
	else
		fputs(row->name, out);
	path_print(out, path, own ? first : 0, indexes);
}

/* Bit-fields, and vector instructions, touch several members at once. */
static bool print_members(FILE *out, const struct object *object, const struct path *path,
			  u64 position, u32 size, bool indexes)
{
	const struct type *leaf = path_leaf(path, object->datum.type);
	u64 offset = position - object->start - (path->count ? vec_last(path)->offset : 0);
	size_t printed = 0;

	vec_each (member, &leaf->members) {
		if (leaf->row.kind != TYPE_RECORD || !*member->name ||
		    member->offset >= offset + size || member->offset + member->size <= offset)
			continue;
		fputs(printed ? ", " : "", out);
		if (printed++ == MAX_JOINED_MEMBERS) {
			fputs("...", out);
			break;
		}
		print_stem(out, object, path, indexes);
		fprintf(out, ".%s", member->name);
	}
	return printed;
}

char *object_name(const struct object *object, u64 position, u32 size, bool indexes)
{
	char *name = nullptr;
	size_t length;
	FILE *out = checked(open_memstream(&name, &length));
	struct path path;

	object_path(object, position, size, &path);
	if (object_noun(object, &path)) {
		fputs(object->idiom->noun, out);
	} else if (!object->datum.type) {
		fputs(object->datum.row.name, out);
		if (*object->datum.row.name && indexes &&
		    (position != object->start || size != object->datum.row.size))
			fprintf(out, "+%" PRIu64, position - object->start);
	} else if (!print_members(out, object, &path, position, size, indexes)) {
		print_stem(out, object, &path, indexes);
	}
	fclose(out);
	return name;
}

const char *field_name(struct analysis *analysis, const struct object *object, u64 position,
		       u32 size, bool indexes)
{
	AUTO_FREE char *name = object_name(object, position, size, indexes);

	return analysis_text(analysis, name);
}
