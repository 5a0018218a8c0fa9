// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/fixes.h"

#include "analyze/fix/cures.h"
#include "analyze/fix/parts.h"
#include "analyze/fix/plan.h"

enum {
	MAX_PARTING_FIXES = 3
};

static bool is_last_resort(const struct conflict *conflict)
{
	return conflict->kind == CONFLICT_BYTES || conflict->kind == CONFLICT_IN_LIBRARY;
}

/* Whether the fix for another conflict says all there is to say about this one. */
static bool is_covered(const conflict_vec *conflicts, const struct conflict *conflict)
{
	vec_each (other, conflicts) {
		if (is_last_resort(conflict) &&
		    (!is_last_resort(other) || other->cost > conflict->cost))
			return true;
		/* Aligning an array's element type also parts separate objects of that type. */
		if (conflict->kind == CONFLICT_ALLOCATIONS && other->kind == CONFLICT_ELEMENTS &&
		    other->type && other->type == conflict->type && other->on_heap)
			return true;
	}
	return false;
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
	vec_each (part, &a->parts)
		if (!has_part(&b->parts, part))
			return false;
	return true;
}

static void add_fix(fix_vec *fixes, struct fix fix)
{
	vec_each (known, fixes) {
		if (same_fix(known, &fix)) {
			known->saving += fix.saving;
			fix_free(&fix);
			return;
		}
	}
	vec_push(fixes, fix);
}

/* Where the layout is a library's, curing the true sharing is all that the user can do. */
static bool is_futile(const struct draft_finding *finding, const struct conflict *conflict)
{
	return conflict->kind == CONFLICT_IN_LIBRARY && finding->value.verdict == VERDICT_MIXED;
}

static double removable_part(const struct draft_finding *finding)
{
	const struct finding *value = &finding->value;

	return value->cost.best > 0 ? value->false_cost.best / value->cost.best : 0;
}

static void part_conflicts(struct analysis *analysis, const struct draft_finding *finding,
			   fix_vec *fixes)
{
	CLEANUP(conflicts_free)
	conflict_vec conflicts = find_conflicts(&analysis->profile, finding);
	AUTO_VEC fix_vec partings = {};
	double removable = removable_part(finding);
	double cost = 0;

	vec_each (conflict, &conflicts)
		if (!is_covered(&conflicts, conflict))
			cost += conflict->cost;
	vec_each (conflict, &conflicts) {
		if (is_covered(&conflicts, conflict) || is_futile(finding, conflict))
			continue;

		struct fix fix = plan_fix(analysis, finding, conflict);

		fix.saving = removable * (cost > 0 ? conflict->cost / cost : 1);
		add_fix(&partings, fix);
	}
	sort_fixes(&partings);
	for (; partings.count > MAX_PARTING_FIXES; partings.count--)
		fix_free(vec_last(&partings));
	vec_append(fixes, partings.items, partings.count);
}

void find_fixes(struct analysis *analysis, struct draft_finding *finding)
{
	fix_vec *fixes = &finding->value.fixes;
	enum verdict verdict = finding->value.verdict;
	struct fix blocks;

	/* A thread that reads its neighbours' elements has far fewer neighbours in a block. */
	if ((verdict & VERDICT_TRUE_SHARING) && plan_blocks(analysis, finding, &blocks)) {
		blocks.saving = 1;
		vec_push(fixes, blocks);
		return;
	}
	/* Of equal savings, the one that costs no memory comes first. */
	if (verdict & VERDICT_TRUE_SHARING)
		cure_true_sharing(analysis, finding, fixes);
	else
		cure_needless_stores(analysis, finding, fixes);
	if (verdict & VERDICT_FALSE_SHARING)
		part_conflicts(analysis, finding, fixes);
	sort_fixes(fixes);
}
