// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/plan.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"
#include "analyze/fix/members.h"
#include "analyze/fix/parts.h"
#include "analyze/fix/usage.h"

enum {
	MANY_LINES = 8
};

static void pad_type(struct analysis *analysis, const struct type *type, struct fix *fix)
{
	ASSUME(type);

	u64 size = type->row.size;

	if (pads_instead_of_aligning(fix->language))
		size = size + fix->alignment - MIN(type->row.alignment, fix->alignment);
	set_fix_type(analysis, type, fix);
	fix->old_size = type->row.size;
	fix->new_size = round_up(size, fix->alignment);
	fix->is_aligned_already = type->row.alignment >= fix->alignment;
}

/* The array's name is that of the access, as far as its last index. */
static void set_holder(struct analysis *analysis, const struct draft_access *access,
		       struct fix *fix)
{
	const struct data_name *row = &access->object.datum.row;
	const char *name = access->value.generic_name, *last = nullptr;

	for (const char *at = name; (at = strstr(at, "[]")); at++)
		last = at;
	if (!last)
		return;

	AUTO_FREE char *stem = checked(strndup(name, last - name));

	stem[list_item_length(stem)] = '\0';
	fix->holder.name = analysis_text(analysis, stem);
	if (object_is_variable(&access->object) && equal(stem, row->name)) {
		fix->holder.file = analysis_text(analysis, row->file);
		fix->holder.line = row->line;
	}
}

static void align_ranges(struct analysis *analysis, const struct conflict *conflict,
			 struct fix *fix)
{
	fix->kind = FIX_ALIGN_BUFFER;
	set_holder(analysis, conflict->access, fix);
	if (conflict->type) {
		set_fix_type(analysis, conflict->type, fix);
		fix->holder.size = conflict->type->row.size;
	}
}

static void part_elements(struct analysis *analysis, const struct draft_finding *finding,
			  const struct conflict *conflict, struct fix *fix)
{
	const struct type *type = conflict->type, *array = conflict->array;
	bool long_array = finding->stride || finding->value.line_count >= MANY_LINES;
	bool plain_elements = !type || (!type->members.count && type->row.kind != TYPE_LOCK);

	if (conflict->access->object.datum.owner != type)
		set_holder(analysis, conflict->access, fix);
	if (long_array && plain_elements) {
		fix->kind = FIX_SPLIT_IN_BLOCKS;
		return;
	}
	/* Threads that each have a few plain values of a buffer need one gap, not one for each. */
	if (plain_elements && !array && has_runs_of_elements(conflict->line, conflict->access)) {
		align_ranges(analysis, conflict, fix);
		return;
	}
	fix->kind = FIX_PAD_ELEMENTS;
	fix->blocks_would_do = long_array;
	pad_type(analysis, conflict->type, fix);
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
	bool has_aligned_alloc = fix->language == LANGUAGE_C || fix->language == LANGUAGE_CXX;

	if (type && fix->language != LANGUAGE_C &&
	    (users_own || !allocation || !has_aligned_alloc)) {
		fix->kind = FIX_ALIGN_OBJECTS;
		pad_type(analysis, conflict->type, fix);
		return;
	}
	ASSUME(allocation || type);
	fix->kind = FIX_ALLOCATE_ALIGNED;
	if (users_own)
		set_fix_type(analysis, type, fix);
	fix->old_size = allocation ? allocation->size : type->row.size;
	fix->new_size = round_up(fix->old_size, fix->alignment);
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

static int by_offset(const void *a, const void *b)
{
	const struct draft_access *const *x = a, *const *y = b;

	return COMPARE((*x)->value.offset, (*y)->value.offset);
}

/* Neighbours that do not disturb each other are one part. */
static void part_bytes(const struct conflict *conflict, struct fix *fix)
{
	AUTO_VEC VEC(const struct draft_access *) parties = {};
	u64 fields = 0;

	vec_append(&parties, conflict->parties.items, conflict->parties.count);
	vec_sort(&parties, by_offset);
	vec_each (party, &parties) {
		const struct report_access *value = &(*party)->value;

		if (!fix->parts.count || ((*party)->apart & fields)) {
			vec_push(&fix->parts, part_of_access(*party, ""));
			fields = 0;
		}

		struct fix_part *run = vec_last(&fix->parts);

		run->size = MAX(run->size, value->offset + value->size - run->offset);
		fields |= (*party)->fields;
	}
	fix->kind = FIX_SEPARATE_BYTES;
	fix->new_size = (MAX(fix->parts.count, 1) - 1) * fix->alignment;
}

static void avoid_library_data(struct analysis *analysis, const struct draft_finding *finding,
			       const struct conflict *conflict, struct fix *fix)
{
	fix->kind = FIX_SEPARATE_INSTANCES;
	fix->padding_helps = true;
	if (conflict->type)
		set_fix_type(analysis, conflict->type, fix);
	vec_each (party, &conflict->parties) {
		const struct idiom *idiom = (*party)->object.idiom;

		add_part_of_access(&fix->parts, *party);
		if (idiom && idiom->advice && !(*party)->value.lock)
			fix->idiom = idiom;
	}
	if (fix->idiom) {
		fix->kind = FIX_IDIOM;
		set_site_of_idiom(finding, fix);
	}
}

static void note_allocation(struct analysis *analysis, const struct conflict *conflict,
			    struct fix *fix)
{
	const struct allocation *allocation = conflict->access->object.allocation;
	bool changes_type = fix->kind == FIX_ALIGN_MEMBERS || fix->kind == FIX_PAD_ELEMENTS ||
			    fix->kind == FIX_ALIGN_OBJECTS;
	/* Rust's allocators honour alignment, and the other languages are given padding. */
	bool may_ignore_alignment = fix->language == LANGUAGE_C || fix->language == LANGUAGE_CXX;

	fix->needs_aligned_allocator = changes_type && conflict->on_heap && may_ignore_alignment;
	if (allocation) {
		fix->has_site = true;
		fix->site = locate_allocation(analysis, allocation);
	}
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
	fix.on_jvm = is_generated_code(&conflict->access->value.where) &&
		     has_jvm(analysis->profile.recording);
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
		part_bytes(conflict, &fix);
		break;
	case CONFLICT_RANGES:
		align_ranges(analysis, conflict, &fix);
		break;
	case CONFLICT_IN_LIBRARY:
		avoid_library_data(analysis, finding, conflict, &fix);
		return fix;
	}
	note_allocation(analysis, conflict, &fix);
	return fix;
}

bool plan_blocks(struct analysis *analysis, const struct draft_finding *finding, struct fix *fix)
{
	vec_each (line, &finding->lines) {
		if (finding->value.line_count < MANY_LINES || !is_interleaved(line))
			continue;
		*fix = empty_fix(FIX_SPLIT_IN_BLOCKS);
		fix->language = line->accesses.items->value.where.language ?: LANGUAGE_C;
		fix->alignment = analysis->profile.line_size;
		set_holder(analysis, line->accesses.items, fix);
		return true;
	}
	return false;
}
