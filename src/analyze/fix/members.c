// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/members.h"

#include "analyze/fix/parts.h"

enum {
	NO_GROUP = UINT32_MAX
};

static struct fix_part part_of_member(struct analysis *analysis, const struct member *member)
{
	return (struct fix_part){ .name = analysis_text(analysis, member->name),
				  .type_name = analysis_text(analysis, member->type->row.name),
				  .file = "",
				  .offset = member->offset,
				  .size = member->size };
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
static u64 align_in_place(struct analysis *analysis, const struct conflict *conflict,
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
			if (pads_instead_of_aligning(fix->language))
				offset += fix->alignment;
			else
				offset = round_up(end, fix->alignment);
			vec_push(&fix->parts, part_of_member(analysis, member))->new_offset =
				offset;
		}
		shift = offset - member->offset;
		old_end = MAX(old_end, member->offset + member->size);
		end = MAX(end, offset + member->size);
	}
	return end;
}

static bool is_in_conflict(const struct conflict *conflict, u32 member)
{
	vec_each (pair, &conflict->pairs)
		if (pair->first == member || pair->second == member)
			return true;
	return false;
}

static bool clashes_with_group(const struct conflict *conflict, const u32 *groups, u32 member,
			       u32 group)
{
	vec_each (pair, &conflict->pairs)
		if (pair->second == member && groups[pair->first] == group)
			return true;
	return false;
}

/*
 * Each member joins the first group in which it disturbs nothing. So those of one writer end up
 * together, and so do those that are only read. Gives the number of groups.
 */
static u32 assign_groups(const struct conflict *conflict, u32 *groups)
{
	u32 count = 0;

	for (u32 i = 0; i < conflict->type->members.count; i++) {
		groups[i] = NO_GROUP;
		if (!is_in_conflict(conflict, i))
			continue;
		groups[i] = 0;
		while (clashes_with_group(conflict, groups, i, groups[i]))
			groups[i]++;
		count = MAX(count, groups[i] + 1);
	}
	return count;
}

/* The first group stays with the members that are in no conflict. The others follow them. */
static u64 regroup(struct analysis *analysis, const struct conflict *conflict, const u32 *groups,
		   u32 group_count, struct fix *fix)
{
	const struct type *type = conflict->type;
	u64 end = 0;

	for (u32 group = 0; group < group_count; group++) {
		if (group && pads_instead_of_aligning(fix->language))
			end += fix->alignment;
		else
			end = round_up(end, fix->alignment);
		for (u32 i = 0; i < type->members.count; i++) {
			struct fix_part part = part_of_member(analysis, &type->members.items[i]);

			if (groups[i] != group && (group || groups[i] != NO_GROUP))
				continue;
			part.group = group;
			part.new_offset = round_up(end, type->members.items[i].type->row.alignment);
			end = part.new_offset + part.size;
			if (groups[i] == group)
				vec_push(&fix->regrouped, part);
		}
	}
	return end;
}

/* Rust orders the members itself, so a wrapper takes one member away from all the rest. */
static u64 wrap_in_place(struct analysis *analysis, const struct conflict *conflict,
			 const u32 *groups, struct fix *fix)
{
	u64 rest = 0;

	for (u32 i = 0; i < conflict->type->members.count; i++) {
		const struct member *member = &conflict->type->members.items[i];

		if (groups[i] == 0 || groups[i] == NO_GROUP)
			rest += member->size;
		else
			vec_push(&fix->parts, part_of_member(analysis, member));
	}

	u64 end = round_up(rest, fix->alignment);

	vec_each (part, &fix->parts) {
		part->new_offset = end;
		end += round_up(part->size, fix->alignment);
	}
	return end;
}

static bool moves_nothing(const struct fix *fix)
{
	vec_each (part, &fix->parts)
		if (part->new_offset != part->offset)
			return false;
	return true;
}

void part_members(struct analysis *analysis, const struct conflict *conflict, struct fix *fix)
{
	const struct type *type = conflict->type;

	ASSUME(type);

	AUTO_FREE u32 *groups = allocate(type->members.count, sizeof(*groups));
	u32 group_count = assign_groups(conflict, groups);
	u32 alignment = type->row.alignment;
	u64 end = fix->language == LANGUAGE_RUST ? wrap_in_place(analysis, conflict, groups, fix)
						 : align_in_place(analysis, conflict, fix);

	if (!pads_instead_of_aligning(fix->language))
		alignment = MAX(alignment, fix->alignment);
	fix->kind = FIX_ALIGN_MEMBERS;
	set_fix_type(analysis, type, fix);
	fix->old_size = type->row.size;
	fix->new_size = MAX(round_up(end, alignment), type->row.size);
	fix->is_aligned_already = type->row.alignment >= fix->alignment && moves_nothing(fix);
	if (group_count > fix->parts.count)
		return;
	end = regroup(analysis, conflict, groups, group_count, fix);
	fix->regrouped_size = round_up(end, alignment);
	if (fix->regrouped_size >= fix->new_size)
		vec_free(&fix->regrouped);
}
