// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/plan.h"

#include "analyze/findings/callers.h"

enum {
	MANY_LINES = 8
};

struct fix empty_fix(enum fix_kind kind)
{
	return (struct fix){
		.kind = kind,
		.language = LANGUAGE_C,
		.type = { .name = "", .file = "", .first_member = "" },
		.holder = { .name = "", .type_name = "", .file = "" },
	};
}

struct fix_part part_of_access(const struct draft_access *access, const char *name)
{
	return (struct fix_part){ .name = name,
				  .type_name = "",
				  .file = "",
				  .offset = access->value.offset,
				  .size = access->value.size };
}

static void set_type(struct analysis *analysis, const struct type *type, struct fix *fix)
{
	fix->type.name = analysis_text(analysis, type->row.name);
	fix->type.file = analysis_text(analysis, type->row.file);
	fix->type.line = type->row.line;
	fix->type.is_users_own = type_is_user_record(type);
	if (type->members.count)
		fix->type.first_member = analysis_text(analysis, type->members.items->name);
}

/* Rust's allocators honour alignment, and Go is given padding instead. */
static bool needs_aligned_allocator(const struct conflict *conflict, enum language language)
{
	return conflict->on_heap && language != LANGUAGE_RUST && language != LANGUAGE_GO;
}

/* A new line is started only before a member that clashes with one since the last such start. */
static bool needs_new_line(const struct conflict *conflict, u32 member, u32 line_start)
{
	vec_each (pair, &conflict->pairs)
		if (pair->second == member && pair->first >= line_start)
			return true;
	return false;
}

/* Lists the members that must start a line, and gives the end of the last member. */
static u64 lay_out_members(struct analysis *analysis, const struct conflict *conflict,
			   struct fix *fix)
{
	const struct type *type = conflict->type;
	u64 end = 0, old_end = 0, shift = 0;

	for (u32 i = 0, line_start = 0; i < type->members.count; i++) {
		const struct member *member = &type->members.items[i];
		u64 offset = round_up(end, member->type->row.alignment);

		/* Bit-fields stay packed as they were. */
		if (member->offset < old_end || member->size < member->type->row.size)
			offset = member->offset + shift;
		if (needs_new_line(conflict, i, line_start)) {
			line_start = i;
			if (fix->language == LANGUAGE_GO)
				offset += fix->alignment;
			else
				offset = round_up(end, fix->alignment);
			vec_push(&fix->parts,
				 { .name = analysis_text(analysis, member->name),
				   .type_name = analysis_text(analysis, member->type->row.name),
				   .file = "",
				   .offset = member->offset,
				   .size = member->size,
				   .new_offset = offset });
		}
		shift = offset - member->offset;
		old_end = MAX(old_end, member->offset + member->size);
		end = MAX(end, offset + member->size);
	}
	return end;
}

static void part_members(struct analysis *analysis, const struct conflict *conflict,
			 struct fix *fix)
{
	const struct type *type = conflict->type;

	ASSUME(type);

	u64 end = lay_out_members(analysis, conflict, fix);
	u32 alignment = type->row.alignment;

	if (fix->language != LANGUAGE_GO)
		alignment = MAX(alignment, fix->alignment);
	fix->kind = FIX_ALIGN_MEMBERS;
	set_type(analysis, type, fix);
	fix->old_size = type->row.size;
	fix->new_size = MAX(round_up(end, alignment), type->row.size);
	fix->needs_aligned_allocator = needs_aligned_allocator(conflict, fix->language);
}

static void pad_type(struct analysis *analysis, const struct conflict *conflict, struct fix *fix)
{
	const struct type *type = conflict->type;

	ASSUME(type);

	u64 size = type->row.size;

	/* Go cannot align to a line, so the padding must span one wherever the object starts. */
	if (fix->language == LANGUAGE_GO)
		size = size + fix->alignment - type->row.alignment;
	set_type(analysis, type, fix);
	fix->old_size = type->row.size;
	fix->new_size = round_up(size, fix->alignment);
	fix->needs_aligned_allocator = needs_aligned_allocator(conflict, fix->language);
}

static void part_elements(struct analysis *analysis, const struct draft_finding *finding,
			  const struct conflict *conflict, struct fix *fix)
{
	const struct type *type = conflict->type, *array = conflict->array;
	bool long_array = finding->stride || finding->value.line_count >= MANY_LINES;
	bool plain_elements = !type || (!type->members.count && type->row.kind != TYPE_LOCK);

	if (long_array && plain_elements) {
		fix->kind = FIX_SPLIT_IN_BLOCKS;
		return;
	}
	fix->kind = FIX_PAD_ELEMENTS;
	fix->blocks_would_do = long_array;
	pad_type(analysis, conflict, fix);
	if (array && fix->old_size && fix->new_size > fix->old_size) {
		fix->old_array_size = array->row.size;
		fix->new_array_size = array->row.size / fix->old_size * fix->new_size;
	}
}

static void part_allocations(struct analysis *analysis, const struct conflict *conflict,
			     struct fix *fix)
{
	const struct allocation *allocation = conflict->access->object.allocation;
	const struct type *type = conflict->type;
	bool users_own = type && type_is_user_record(type);

	if (type && fix->language != LANGUAGE_C && (users_own || !allocation)) {
		fix->kind = FIX_ALIGN_OBJECTS;
		pad_type(analysis, conflict, fix);
		return;
	}
	ASSUME(allocation || type);
	fix->kind = FIX_ALLOCATE_ALIGNED;
	if (users_own)
		set_type(analysis, type, fix);
	fix->old_size = allocation ? allocation->size : type->row.size;
	fix->new_size = round_up(fix->old_size, fix->alignment);
	if (allocation) {
		fix->has_site = true;
		fix->site = locate_allocation(analysis, allocation);
	}
}

static void part_variables(struct analysis *analysis, const struct conflict *conflict,
			   struct fix *fix)
{
	u64 padding = 0;

	vec_each (access, &conflict->parties) {
		const struct datum *variable = &(*access)->object.datum;
		struct fix_part part =
			part_of_access(*access, analysis_text(analysis, variable->row.name));

		if (variable->type)
			part.type_name = analysis_text(analysis, variable->type->row.name);
		part.file = analysis_text(analysis, variable->row.file);
		part.line = variable->row.line;
		part.offset = (*access)->object.start % fix->alignment;
		part.size = variable->row.size;
		padding += round_up(part.size, fix->alignment) - part.size;
		vec_push(&fix->parts, part);
	}
	fix->kind = FIX_ALIGN_VARIABLES;
	fix->new_size = MAX(padding, fix->alignment);
}

static bool has_jvm(const struct recording *recording)
{
	vec_each (mapping, &recording->mappings)
		if (equal(path_basename(mapping->path), "libjvm.so"))
			return true;
	return false;
}

static void part_bytes(struct analysis *analysis, const struct conflict *conflict, struct fix *fix)
{
	vec_each (access, &conflict->parties)
		vec_push(&fix->parts, part_of_access(*access, ""));
	fix->kind = FIX_SEPARATE_BYTES;
	fix->new_size = (fix->parts.count - 1) * fix->alignment;
	fix->on_jvm = is_generated_code(&conflict->access->value.where) &&
		      has_jvm(analysis->profile.recording);
}

static enum language language_of(const struct conflict *conflict)
{
	if (conflict->type && conflict->type->row.language)
		return conflict->type->row.language;
	return conflict->access->value.where.language ?: LANGUAGE_C;
}

struct fix plan_fix(struct analysis *analysis, const struct draft_finding *finding,
		    const struct conflict *conflict)
{
	struct fix fix = empty_fix(FIX_SEPARATE_BYTES);

	fix.language = language_of(conflict);
	fix.alignment = analysis->profile.line_size;
	switch (conflict->kind) {
	case CONFLICT_MEMBERS:
		part_members(analysis, conflict, &fix);
		break;
	case CONFLICT_ELEMENTS:
		part_elements(analysis, finding, conflict, &fix);
		break;
	case CONFLICT_ALLOCATIONS:
		part_allocations(analysis, conflict, &fix);
		break;
	case CONFLICT_VARIABLES:
		part_variables(analysis, conflict, &fix);
		break;
	case CONFLICT_BYTES:
		part_bytes(analysis, conflict, &fix);
		break;
	}
	return fix;
}
