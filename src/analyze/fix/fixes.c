// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/fixes.h"

#include "analyze/fix/plan.h"

enum {
	MAX_PARTING_FIXES = 3
};

/* Whether the fix for another conflict says all there is to say about this one. */
static bool is_covered(const conflict_vec *conflicts, const struct conflict *conflict)
{
	vec_each (other, conflicts) {
		if (conflict->kind == CONFLICT_BYTES && other->kind != CONFLICT_BYTES)
			return true;
		/* Aligning an array's element type also parts separate objects of that type. */
		if (conflict->kind == CONFLICT_ALLOCATIONS && other->kind == CONFLICT_ELEMENTS &&
		    other->type && other->type == conflict->type && other->on_heap)
			return true;
	}
	return false;
}

/* Parts without a name go by their offsets. */
static bool same_part(const struct fix_part *a, const struct fix_part *b)
{
	return equal(a->name, b->name) && (*a->name || a->offset == b->offset);
}

/* Each compilation unit has its own copy of a type, so different conflicts can have one fix. */
static bool same_fix(const struct fix *a, const struct fix *b)
{
	if (a->kind != b->kind || !equal(a->type.name, b->type.name))
		return false;
	if (a->old_size != b->old_size || a->new_size != b->new_size ||
	    a->old_array_size != b->old_array_size)
		return false;
	if (a->needs_aligned_allocator != b->needs_aligned_allocator)
		return false;
	if (a->has_site != b->has_site || (a->has_site && !same_location(&a->site, &b->site)))
		return false;
	if (a->parts.count != b->parts.count)
		return false;
	for (size_t i = 0; i < a->parts.count; i++)
		if (!same_part(&a->parts.items[i], &b->parts.items[i]))
			return false;
	return true;
}

static void add_fix(struct finding *finding, struct fix fix)
{
	vec_each (known, &finding->fixes) {
		if (same_fix(known, &fix)) {
			fix_free(&fix);
			return;
		}
	}
	vec_push(&finding->fixes, fix);
}

static void fix_false_sharing(struct analysis *analysis, struct draft_finding *finding)
{
	CLEANUP(conflicts_free) conflict_vec conflicts = find_conflicts(finding);

	vec_each (conflict, &conflicts)
		if (finding->value.fixes.count < MAX_PARTING_FIXES &&
		    !is_covered(&conflicts, conflict))
			add_fix(&finding->value, plan_fix(analysis, finding, conflict));
}

static void add_part(fix_part_vec *parts, const struct draft_access *access)
{
	const struct report_access *value = &access->value;
	bool has_field = *value->generic_name && access->object.datum.type;
	struct fix_part part =
		part_of_access(access, has_field ? value->generic_name : value->name);

	vec_each (known, parts)
		if (same_part(known, &part))
			return;
	vec_push(parts, part);
}

static enum fix_kind way_to_share_less(const struct draft_finding *finding)
{
	double writes = 0, reads = 0;

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			if (!access->value.shared)
				continue;
			if (access->value.lock)
				return FIX_LOCK_LESS_OFTEN;
			if (access->value.kind & ACCESS_WRITE)
				writes += access->value.stake;
			else
				reads += access->value.stake;
		}
	}
	return writes >= reads ? FIX_COPY_PER_THREAD : FIX_WRITE_LESS_OFTEN;
}

static void fix_true_sharing(struct analysis *analysis, struct draft_finding *finding)
{
	struct fix fix = empty_fix(way_to_share_less(finding));
	double removable = 0;

	vec_each (line, &finding->lines) {
		vec_each (access, &line->accesses) {
			if (access->value.shared) {
				add_part(&fix.parts, access);
			} else if (access->apart) {
				add_part(&fix.bystanders, access);
				removable += access->value.stake;
			}
		}
	}
	fix.padding_helps = finding->value.verdict == VERDICT_MIXED;
	fix.bystander_share = report_share(analysis->report, removable);
	vec_push(&finding->value.fixes, fix);
}

void find_fixes(struct analysis *analysis, struct draft_finding *finding)
{
	if (finding->value.verdict & VERDICT_FALSE_SHARING)
		fix_false_sharing(analysis, finding);
	if (finding->value.verdict & VERDICT_TRUE_SHARING)
		fix_true_sharing(analysis, finding);
}
