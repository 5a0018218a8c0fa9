// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/plan.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"

#include <inttypes.h>

enum {
	MAX_NAMES = 6,
	MANY_LINES = 8
};

struct draft {
	struct report *report;
	const struct collision *collision;
	enum language language;
	u32 line;
	FILE *out;
	struct remedy remedy;
};

#define SAY(draft, ...) fprintf((draft)->out, __VA_ARGS__)

static const char *type_name(const struct type *type)
{
	return type && *type->row.name ? type->row.name : "the type";
}

static void say_heap_caveat(struct draft *draft, u64 size)
{
	if (!draft->collision->on_heap)
		return;
	if (draft->language == LANGUAGE_CXX)
		SAY(draft,
		    " From C++17 on, `new` and containers honour that; alignas alone does not align what malloc returns.");
	else if (draft->language != LANGUAGE_RUST && draft->language != LANGUAGE_GO)
		SAY(draft,
		    " Allocate it with aligned_alloc(%u, %s%" PRIu64
		    "): alignas alone does not align what malloc returns.",
		    draft->line, draft->collision->kind == COLLISION_ELEMENTS ? "n * " : "", size);
}

/* A new line is started only before a member that clashes with one since the last such start. */
static bool needs_new_line(const struct collision *collision, u32 member, u32 line_start)
{
	vec_each (pair, &collision->pairs)
		if (pair->second == member && pair->first >= line_start)
			return true;
	return false;
}

static u64 lay_out_members(struct draft *draft, string_vec *moved)
{
	const struct type *type = draft->collision->type;
	u64 end = 0, old_end = 0, shift = 0;

	ASSUME(type);
	for (u32 i = 0, line_start = 0; i < type->members.count; i++) {
		const struct member *member = &type->members.items[i];
		/* Bit-fields stay packed as they were. */
		bool packed = member->offset < old_end || member->size < member->type->row.size;
		u64 offset = packed ? member->offset + shift
				    : round_up(end, member->type->row.alignment);

		if (needs_new_line(draft->collision, i, line_start)) {
			line_start = i;
			offset = draft->language == LANGUAGE_GO ? offset + draft->line
								: round_up(end, draft->line);
			vec_push(moved,
				 *member->name ? pool_format(&draft->report->strings, "`%s`",
							     member->name)
					       : pool_format(&draft->report->strings, "the %s part",
							     type_name(member->type)));
		}
		shift = offset - member->offset;
		old_end = MAX(old_end, member->offset + member->size);
		end = MAX(end, offset + member->size);
	}
	return round_up(end,
			MAX(draft->language == LANGUAGE_GO ? 1 : draft->line, type->row.alignment));
}

static void part_members(struct draft *draft)
{
	const struct type *type = draft->collision->type;
	AUTO_VEC string_vec moved = { 0 };
	u64 size = MAX(lay_out_members(draft, &moved), type->row.size);
	AUTO_FREE char *names = text_join(&moved, ", ", " and ", MAX_NAMES);

	if (draft->language == LANGUAGE_RUST)
		SAY(draft, "wrap %s in a #[repr(align(%u))] struct, as CachePadded is", names,
		    draft->line);
	else if (draft->language == LANGUAGE_GO)
		SAY(draft, "add `_ [%u]byte` before %s", draft->line, names);
	else
		SAY(draft, "alignas(%u) on %s", draft->line, names);
	if (size > type->row.size)
		SAY(draft, "; %s grows from %" PRIu64 " to %" PRIu64 " bytes.", type_name(type),
		    type->row.size, size);
	else
		SAY(draft, "; %s stays at %" PRIu64 " bytes.", type_name(type), size);
	say_heap_caveat(draft, size);
	draft->remedy = (struct remedy){ .action = "align-member",
					 .old_size = type->row.size,
					 .new_size = size };
}

static void pad_type(struct draft *draft, const char *what)
{
	const struct type *type = draft->collision->type;
	ASSUME(type);
	u64 old = type->row.size;
	/* Go cannot align to a line, so the padding must span one wherever the object starts. */
	u64 size = round_up(draft->language == LANGUAGE_GO ? old + draft->line - type->row.alignment
							   : old,
			    draft->line);

	if (!type_is_user_record(type) && draft->language == LANGUAGE_GO)
		SAY(draft, "wrap each %s in a struct that ends in `_ [%" PRIu64 "]byte`",
		    type_name(type), size - old);
	else if (!type_is_user_record(type))
		SAY(draft,
		    draft->language == LANGUAGE_RUST
			    ? "wrap each %s in a #[repr(align(%u))] struct"
			    : "wrap each %s in a struct, with alignas(%u) on it",
		    type_name(type), draft->line);
	else if (draft->language == LANGUAGE_GO)
		SAY(draft, "end %s with `_ [%" PRIu64 "]byte`", type_name(type), size - old);
	else if (draft->language == LANGUAGE_RUST)
		SAY(draft, "#[repr(align(%u))] on %s", draft->line, type_name(type));
	else if (draft->language == LANGUAGE_CXX || !type->members.count ||
		 !*type->members.items->name)
		SAY(draft, "alignas(%u) on %s", draft->line, type_name(type));
	else
		SAY(draft, "alignas(%u) on `%s`, the first member of %s", draft->line,
		    type->members.items->name, type_name(type));
	if (size > old)
		SAY(draft, "; each %s grows from %" PRIu64 " to %" PRIu64 " bytes", what, old,
		    size);
	else
		SAY(draft, "; each %s stays at %" PRIu64 " bytes", what, old);
	draft->remedy.old_size = old;
	draft->remedy.new_size = size;
}

static void part_elements(struct draft *draft, const struct finding *finding)
{
	const struct type *type = draft->collision->type, *array = draft->collision->array;
	bool long_array = finding->stride || finding->line_count >= MANY_LINES;

	if (long_array && (!type || (!type->members.count && type->row.kind != TYPE_LOCK))) {
		SAY(draft,
		    "deal out the loop in blocks: give each thread one contiguous range of the array, not every nth element. It costs no memory.");
		draft->remedy.action = "split-in-blocks";
		return;
	}
	pad_type(draft, "element");
	if (array && array->row.size && type->row.size && draft->remedy.new_size > type->row.size)
		SAY(draft, ", and the array from %" PRIu64 " to %" PRIu64, array->row.size,
		    array->row.size / type->row.size * draft->remedy.new_size);
	SAY(draft, ".");
	say_heap_caveat(draft, draft->remedy.new_size);
	if (long_array)
		SAY(draft,
		    " Or, at no cost in memory, deal out the elements in blocks, one contiguous range to each thread.");
	draft->remedy.action = "pad-element";
}

static void part_allocations(struct draft *draft)
{
	const struct allocation *allocation = draft->collision->access->object.allocation;
	const struct type *type = draft->collision->type;
	bool by_malloc = draft->language <= LANGUAGE_C;

	draft->remedy.action = "allocate-aligned";
	if (type && !by_malloc && (!allocation || type_is_user_record(type))) {
		pad_type(draft, "object");
		SAY(draft, ".");
		say_heap_caveat(draft, draft->remedy.new_size);
		return;
	}
	ASSUME(allocation || type);
	draft->remedy.old_size = allocation ? allocation->size : type->row.size;
	draft->remedy.new_size = round_up(draft->remedy.old_size, draft->line);
	SAY(draft, "allocate each %s with aligned_alloc(%u, %" PRIu64 ")",
	    type && type_is_user_record(type) ? type_name(type) : "object", draft->line,
	    draft->remedy.new_size);
	if (allocation) {
		struct location where = locate_allocation(draft->report, allocation);

		SAY(draft, " in %s", site_phrase(draft->report, &where));
	}
	SAY(draft,
	    "; each grows from %" PRIu64 " to %" PRIu64
	    " bytes. alignas alone does not align what malloc returns.",
	    draft->remedy.old_size, draft->remedy.new_size);
}

static void part_variables(struct draft *draft)
{
	AUTO_VEC string_vec quoted = { 0 };

	vec_each (name, &draft->collision->names)
		vec_push(&quoted, pool_format(&draft->report->strings, "`%s`", *name));

	AUTO_FREE char *names = text_join(&quoted, ", ", " and ", MAX_NAMES);

	if (draft->language == LANGUAGE_RUST)
		SAY(draft, "wrap %s in a #[repr(align(%u))] struct", names, draft->line);
	else if (draft->language == LANGUAGE_GO)
		SAY(draft, "make %s fields of one struct, with `_ [%u]byte` between them", names,
		    draft->line);
	else
		SAY(draft, "alignas(%u) on the variable%s %s", draft->line, plural(quoted.count),
		    names);
	SAY(draft, "; that adds at most %" PRIu64 " bytes.",
	    MAX(draft->collision->padding, draft->line));
	draft->remedy = (struct remedy){ .action = "align-variable",
					 .new_size = MAX(draft->collision->padding, draft->line) };
}

static bool runs_on_jvm(const struct report *report, const struct report_access *access)
{
	vec_each (mapping, &report->profile.recording->mappings)
		if (is_generated_code(&access->where) &&
		    equal(path_basename(mapping->path), "libjvm.so"))
			return true;
	return false;
}

static void part_bytes(struct draft *draft)
{
	AUTO_VEC string_vec offsets = { 0 };

	vec_each (offset, &draft->collision->offsets)
		vec_push(&offsets, pool_format(&draft->report->strings, "%u", *offset));

	AUTO_FREE char *list = text_join(&offsets, ", ", " and ", MAX_NAMES);

	SAY(draft,
	    "move the data at offsets %s at least %u bytes apart; that adds up to %u bytes for each.",
	    list, draft->line, draft->line);
	if (runs_on_jvm(draft->report, draft->collision->access))
		SAY(draft,
		    " In Java, mark the fields @jdk.internal.vm.annotation.Contended and run with -XX:-RestrictContended.");
	draft->remedy = (struct remedy){ .action = "separate-bytes",
					 .new_size = (offsets.count - 1) * draft->line };
}

struct remedy remedy_for(struct report *report, const struct finding *finding,
			 const struct collision *collision)
{
	AUTO_FREE char *text = NULL;
	size_t length;
	struct draft draft = {
		.report = report,
		.collision = collision,
		.language = (collision->type ? collision->type->row.language : 0)
				    ?: collision->access->where.language,
		.line = report->profile.line_size,
		.out = checked(open_memstream(&text, &length)),
	};

	switch (collision->kind) {
	case COLLISION_MEMBERS:
		part_members(&draft);
		break;
	case COLLISION_ELEMENTS:
		part_elements(&draft, finding);
		break;
	case COLLISION_ALLOCATIONS:
		part_allocations(&draft);
		break;
	case COLLISION_VARIABLES:
		part_variables(&draft);
		break;
	case COLLISION_BYTES:
		part_bytes(&draft);
		break;
	}
	fclose(draft.out);
	draft.remedy.text = report_text(report, text);
	return draft.remedy;
}
