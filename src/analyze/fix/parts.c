// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/parts.h"

struct fix empty_fix(enum fix_kind kind)
{
	return (struct fix){
		.kind = kind,
		.language = LANGUAGE_C,
		.type = { .name = "", .file = "", .first_member = "" },
		.holder = { .name = "", .type_name = "", .file = "" },
	};
}

void set_fix_type(struct analysis *analysis, const struct type *type, struct fix *fix)
{
	fix->type.name = analysis_text(analysis, type->row.name);
	fix->type.file = analysis_text(analysis, type->row.file);
	fix->type.line = type->row.line;
	fix->type.is_users_own = type_is_user_record(type);
	if (type->members.count)
		fix->type.first_member = analysis_text(analysis, type->members.items->name);
	vec_each (member, &type->members)
		vec_push(&fix->type.members, analysis_text(analysis, member->name));
}

/* Higher for the better witness: one that reached the user's code, then one that began the idiom.
 */
static int compare_witnesses(const struct draft_access *a, const struct draft_access *b)
{
	int order = COMPARE(a->object.reaches_user, b->object.reaches_user);

	if (!order)
		order = COMPARE(a->object.begins_idiom, b->object.begins_idiom);
	return order ?: COMPARE(a->value.hits + a->value.samples, b->value.hits + b->value.samples);
}

void set_site_of_idiom(const struct draft_finding *finding, struct fix *fix)
{
	const struct draft_access *best = nullptr;

	vec_each (line, &finding->lines)
		vec_each (row, &line->accesses)
			if (row->object.idiom == fix->idiom &&
			    (!best || compare_witnesses(row, best) > 0))
				best = row;
	if (best && best->object.reaches_user) {
		fix->has_site = true;
		fix->site = best->value.where;
	}
}

void sort_fixes(fix_vec *fixes)
{
	for (size_t i = 1; i < fixes->count; i++) {
		struct fix fix = fixes->items[i];
		size_t at = i;

		for (; at && fixes->items[at - 1].saving < fix.saving; at--)
			fixes->items[at] = fixes->items[at - 1];
		fixes->items[at] = fix;
	}
}

struct fix_part part_of_access(const struct draft_access *access, const char *name)
{
	return (struct fix_part){ .name = name,
				  .type_name = "",
				  .file = "",
				  .offset = access->value.offset,
				  .size = access->value.size };
}

/* Parts without a name go by their offsets. */
bool has_part(const fix_part_vec *parts, const struct fix_part *part)
{
	vec_each (known, parts)
		if (equal(known->name, part->name) &&
		    (*part->name || known->offset == part->offset))
			return true;
	return false;
}

void add_part_of_access(fix_part_vec *parts, const struct draft_access *access)
{
	const struct report_access *value = &access->value;
	bool has_field = *value->generic_name && access->object.datum.type;
	struct fix_part part =
		part_of_access(access, has_field ? value->generic_name : value->name);

	if (!has_part(parts, &part))
		vec_push(parts, part);
}
