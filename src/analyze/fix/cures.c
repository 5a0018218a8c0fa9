// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/fix/cures.h"

#include "analyze/fix/parts.h"
#include "analyze/fix/usage.h"

struct cure {
	enum fix_kind kind;
	const struct idiom *idiom;
};

static bool is_written(const struct draft_access *row)
{
	return row->value.kind & ACCESS_WRITE;
}

/* A store with no load on the same line of source sets a value rather than updating one. */
static bool is_plain_store(const struct draft_access *row)
{
	return row->value.kind == ACCESS_WRITE;
}

static u64 sightings(const struct draft_access *row)
{
	return row->value.hits + row->value.samples;
}

static bool same_data(const struct draft_access *a, const struct draft_access *b)
{
	return rows_overlap(a, b) || (a->value.lock && b->value.lock && !(a->apart & b->fields));
}

/* The idiom of nearly all the code that uses the row's data, as far as it has one. */
static const struct idiom *prevailing_idiom(const struct draft_line *line,
					    const struct draft_access *row)
{
	const struct draft_access *busiest = nullptr;
	double all = 0, agreeing = 0;

	vec_each (other, &line->accesses)
		if (other->object.idiom && same_data(row, other) &&
		    (!busiest || sightings(other) > sightings(busiest)))
			busiest = other;
	if (!busiest)
		return nullptr;
	vec_each (other, &line->accesses) {
		if (!other->object.idiom || !same_data(row, other))
			continue;
		all += (double)sightings(other);
		if (other->object.idiom == busiest->object.idiom)
			agreeing += (double)sightings(other);
	}
	return agreeing >= (1 - LEAST_PART) * all ? busiest->object.idiom : nullptr;
}

static bool is_updated(const struct draft_line *line, const struct draft_access *row, u8 how)
{
	vec_each (other, &line->accesses)
		if (rows_overlap(row, other) && (other->value.kind & how) == how)
			return true;
	return false;
}

/* What is shared beside a shared lock, and not by atomics, is taken to be under that lock. */
static const struct draft_access *row_to_cure(const struct draft_line *line,
					      const struct draft_access *row)
{
	if (row->value.lock || is_updated(line, row, ACCESS_ATOMIC))
		return row;
	vec_each (other, &line->accesses)
		if (other->value.lock && other->value.shared && !(other->apart & row->fields))
			return other;
	return row;
}

static struct cure choose_cure(const struct profile *profile, const struct draft_line *line,
			       const struct draft_access *row)
{
	const struct idiom *idiom = prevailing_idiom(line, row);

	if (idiom && idiom->advice)
		return (struct cure){ FIX_IDIOM, idiom };
	if (row->value.lock)
		return (struct cure){ FIX_LOCK_LESS_OFTEN, nullptr };
	if (has_single_writer(profile, line, row))
		return (struct cure){ FIX_WRITE_LESS_OFTEN, nullptr };
	if (is_updated(line, row, ACCESS_READ | ACCESS_WRITE))
		return (struct cure){ FIX_COPY_PER_THREAD, nullptr };
	return (struct cure){ FIX_STORE_IF_CHANGED, nullptr };
}

static struct fix *fix_for(fix_vec *cures, struct cure cure)
{
	vec_each (fix, cures)
		if (fix->kind == cure.kind && fix->idiom == cure.idiom)
			return fix;

	struct fix *fix = vec_push(cures, empty_fix(cure.kind));

	fix->idiom = cure.idiom;
	return fix;
}

/* Its reader stalls only because of a shared neighbour, so curing that frees it too. */
static const struct draft_access *disturber_of(const struct draft_line *line,
					       const struct draft_access *row)
{
	if (is_updated(line, row, ACCESS_WRITE))
		return nullptr;
	vec_each (other, &line->accesses)
		if (other->value.shared && is_written(other) && (other->apart & row->fields))
			return other;
	return nullptr;
}

/* After the other cures the data is still written, and still disturbs its neighbours. */
static bool ends_the_writes(const struct fix *fix)
{
	return fix->kind != FIX_LOCK_LESS_OFTEN && fix->kind != FIX_WRITE_LESS_OFTEN;
}

/* Leaves each cure's `saving` as a cost. */
static void gather_cures(const struct profile *profile, const struct draft_line *line,
			 fix_vec *cures)
{
	vec_each (row, &line->accesses) {
		const struct draft_access *cause =
			row->value.shared ? row : disturber_of(line, row);

		if (!cause)
			continue;
		cause = row_to_cure(line, cause);

		struct fix *fix = fix_for(cures, choose_cure(profile, line, cause));

		add_part_of_access(&fix->parts, cause);
		if (row->value.shared || ends_the_writes(fix))
			fix->saving += row->value.cost;
	}
}

static double cost_of_rows(const struct draft_finding *finding)
{
	double cost = 0;

	vec_each (line, &finding->lines)
		vec_each (row, &line->accesses)
			cost += row->value.cost;
	return cost;
}

/* Lines with few samples can suggest another cure for data that has a better founded one. */
static bool is_worth_saying(const fix_vec *cures, const struct fix *cure)
{
	for (const struct fix *better = cures->items; better < cure; better++) {
		if (cure->saving < LEAST_PART * better->saving)
			return false;
		if (has_part(&better->parts, cure->parts.items))
			return false;
	}
	return true;
}

void cure_true_sharing(struct analysis *analysis, const struct draft_finding *finding,
		       fix_vec *fixes)
{
	AUTO_VEC fix_vec cures = {};
	double cost = cost_of_rows(finding);
	size_t kept = 0;

	vec_each (line, &finding->lines)
		gather_cures(&analysis->profile, line, &cures);
	if (!cures.count)
		vec_push(&cures, empty_fix(FIX_WRITE_LESS_OFTEN));
	sort_fixes(&cures);
	vec_each (cure, &cures) {
		cures.items[kept] = *cure;
		if (is_worth_saying(&cures, &cures.items[kept]))
			kept++;
		else
			fix_free(&cures.items[kept]);
	}
	cures.count = kept;
	vec_each (cure, &cures) {
		cure->saving = cost > 0 ? cure->saving / cost : 0;
		cure->padding_helps = finding->value.verdict == VERDICT_MIXED;
		if (cure->idiom)
			set_site_of_idiom(finding, cure);
		vec_push(fixes, *cure);
	}
}

static bool stores_constant(struct analysis *analysis, const struct draft_access *row)
{
	const struct access *access = row->example;
	const struct mapping *code = profile_mapping(&analysis->profile, access->code_mapping);

	return names_code(analysis->names, code, access->sample->ip)->items->stores_constant;
}

static bool has_one_storing_place(const struct draft_line *line, const struct draft_access *row)
{
	vec_each (other, &line->accesses)
		if (rows_overlap(row, other) && is_written(other) &&
		    !same_location(&row->value.where, &other->value.where))
			return false;
	return true;
}

/* One byte that the user's own code sets, in one place, is most often a flag. */
static bool may_be_flag(const struct draft_access *row)
{
	return row->value.size == 1 && !row->object.by_library;
}

void cure_needless_stores(struct analysis *analysis, const struct draft_finding *finding,
			  fix_vec *fixes)
{
	struct fix fix = empty_fix(FIX_STORE_IF_CHANGED);
	bool constant = true, flags = true, only_stores = !finding->stride;

	vec_each (line, &finding->lines) {
		vec_each (row, &line->accesses) {
			if (!is_written(row))
				continue;
			only_stores &= is_plain_store(row) && has_one_storing_place(line, row);
			constant &= stores_constant(analysis, row);
			flags &= may_be_flag(row);
			add_part_of_access(&fix.parts, row);
		}
	}
	if (!only_stores || !fix.parts.count || !(constant || flags)) {
		fix_free(&fix);
		return;
	}
	/* Only of a constant is it sure that the stores change nothing. */
	fix.saving = constant ? 1 : 0;
	fix.stores_constant = constant;
	fix.padding_helps = true;
	vec_push(fixes, fix);
}
