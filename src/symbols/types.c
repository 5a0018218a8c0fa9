// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/types.h"

#include <inttypes.h>

const struct type *types_find(const struct types *types, u32 id)
{
	const struct type_entry *entry = hashmap_find(&types->all, id);

	return entry ? entry->type : nullptr;
}

struct type *types_add(struct types *types, const struct type_row *row, const struct type *element)
{
	struct type *type = NEW(struct type);

	type->row = *row;
	type->row.id = row->id ?: types->last_id + 1;
	type->row.element = element ? element->row.id : 0;
	type->row.alignment = MAX(row->alignment, 1);
	type->element = element;
	type->has_user_record = type_is_user_record(type) || (element && element->has_user_record);
	type->has_array = element;
	types->last_id = MAX(types->last_id, type->row.id);
	hashmap_get(&types->all, type->row.id)->type = type;
	return type;
}

void type_add_member(struct type *type, struct member member)
{
	size_t at = vec_partition_point(&type->members, other, other->offset <= member.offset);

	vec_extend(&type->members, 1);
	memmove(type->members.items + at + 1, type->members.items + at,
		(type->members.count - 1 - at) * sizeof(member));
	type->members.items[at] = member;
	type->has_user_record |= member.type->has_user_record;
	type->has_array |= member.type->has_array;
}

void types_load(struct types *types, const struct recording *recording)
{
	vec_each (row, &recording->types)
		if (row->id && !types_find(types, row->id))
			types_add(types, row, types_find(types, row->element))->stored = true;
	vec_each (row, &recording->members) {
		struct type *owner = (struct type *)types_find(types, row->owner);
		const struct type *type = types_find(types, row->type);

		if (owner && type && row->type < row->owner &&
		    (!owner->members.count || row->offset >= vec_last(&owner->members)->offset))
			type_add_member(owner,
					(struct member){ row->name, type, row->offset, row->size });
	}
}

void type_store(const struct type *type, struct sink *sink)
{
	if (!type || type->stored)
		return;
	((struct type *)type)->stored = true;
	type_store(type->element, sink);
	vec_each (member, &type->members)
		type_store(member->type, sink);
	sink_put(sink, TABLE_TYPES, &type->row);
	vec_each (member, &type->members)
		sink_put(sink, TABLE_MEMBERS,
			 &(struct member_row){ member->offset, member->size, member->name,
					       type->row.id, member->type->row.id });
}

void types_free(struct types *types)
{
	vec_each (entry, &types->all) {
		vec_free(&entry->type->members);
		free(entry->type);
	}
	hashmap_free(&types->all);
}

static bool is_flexible(const struct member *member)
{
	return member->type->element && !member->size;
}

/* Of members that overlap, as in a union, only one that fits the access exactly is credible. */
static const struct member *member_holding(const struct type *type, u64 offset, u64 size)
{
	const struct member *holder = nullptr, *exact = nullptr;
	size_t holders = 0, exacts = 0, touched = 0;

	vec_each (member, &type->members) {
		bool open_ended = is_flexible(member) && member == vec_last(&type->members);

		if (member->offset >= offset + size ||
		    (!open_ended && member->offset + member->size <= offset))
			continue;
		touched++;
		holder = member;
		if (member->offset > offset ||
		    (!open_ended && offset + size > member->offset + member->size))
			continue;
		holders++;

		const struct type *unit = member->type->element ?: member->type;

		/* A union with a byte array is a way to pad its other member. */
		if (unit->members.count ? unit->row.size >= size : unit->row.size == size) {
			exact = member;
			exacts++;
		}
	}
	if (touched == 1)
		return holders || holder->size < holder->type->row.size ? holder : nullptr;
	return type->row.kind == TYPE_UNION && exacts == 1 ? exact : nullptr;
}

void type_path(const struct type *type, u64 offset, u64 size, struct path *path)
{
	u64 start = 0;

	for (path->count = 0; type && path->count < MAX_PATH_STEPS; path->count++) {
		struct path_step step = { .container = type, .type = type->element };

		if (type->element && type->element->row.size) {
			step.index = (offset - start) / type->element->row.size;
			start += step.index * type->element->row.size;
		} else {
			step.member = member_holding(type, offset - start, size);
			if (!step.member)
				return;
			step.type = step.member->type;
			start += step.member->offset;
		}
		step.offset = start;
		path->items[path->count] = step;
		type = step.type;
	}
}

void path_print(FILE *out, const struct path *path, size_t first, bool indexes)
{
	for (const struct path_step *step = path->items + first; step < path->items + path->count;
	     step++) {
		if (step->member && *step->member->name)
			fprintf(out, ".%s", step->member->name);
		/* Fortran counts from bounds that are not stored, so a number would mislead. */
		else if (!step->member && indexes &&
			 step->container->row.language != LANGUAGE_FORTRAN)
			fprintf(out, "[%" PRIu64 "]", step->index);
		else if (!step->member)
			fputs("[]", out);
	}
}
