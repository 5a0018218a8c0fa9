// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/merge.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"

struct cause {
	struct cause_key {
		const void *what, *where;
		u64 detail;
	} key;
	size_t finding; /* the first that has it, + 1 */
};

/* The same field of the same type or array; failing that, the same allocation site or code. */
static struct cause_key cause_of(struct analysis *analysis, const struct draft_access *access)
{
	const struct object *object = &access->object;
	struct location where = access->value.where;

	/* One line of source can use several idioms, each with a cure of its own. */
	if (object->idiom && !access_names_its_field(access))
		return (struct cause_key){ object->idiom, where.file, where.line };
	if (object->allocation)
		where = locate_allocation(analysis, object->allocation);
	if (access_names_its_field(access))
		return (struct cause_key){ access->value.generic_name, nullptr, 0 };
	if (object_is_variable(object))
		return (struct cause_key){ access->value.generic_name, where.function, 0 };
	if (*where.function)
		return (struct cause_key){ where.function, where.file, where.line };
	return (struct cause_key){ nullptr, where.module, where.offset };
}

static size_t find_leader(const size_t *leaders, size_t at)
{
	while (leaders[at] != at)
		at = leaders[at];
	return at;
}

static void unite(size_t *leaders, size_t one, size_t other)
{
	one = find_leader(leaders, one);
	other = find_leader(leaders, other);
	leaders[MAX(one, other)] = MIN(one, other);
}

/* Of findings that have a cause in common, the first leads the others. */
static void choose_leaders(struct analysis *analysis, size_t *leaders)
{
	AUTO_HASHMAP HASHMAP(struct cause) causes = {};

	for (size_t i = 0; i < analysis->findings.count; i++) {
		leaders[i] = i;
		vec_each (line, &analysis->findings.items[i].lines) {
			vec_each (access, &line->accesses) {
				struct cause *cause =
					hashmap_get(&causes, cause_of(analysis, access));

				if (!cause->finding)
					cause->finding = i + 1;
				unite(leaders, i, cause->finding - 1);
			}
		}
	}
}

static void absorb(struct draft_finding *into, struct draft_finding *from)
{
	if (from->value.explanation.heat > into->value.explanation.heat)
		into->value.explanation = from->value.explanation;
	into->value.cost = range_sum(into->value.cost, from->value.cost);
	into->value.false_cost = range_sum(into->value.false_cost, from->value.false_cost);
	into->value.line_count += from->value.line_count;
	if (!into->stride)
		into->stride = from->stride;
	vec_append(&into->lines, from->lines.items, from->lines.count);
	vec_append(&into->groups, from->groups.items, from->groups.count);
	from->lines.count = 0;
	draft_free(from);
}

void merge_findings_by_cause(struct analysis *analysis)
{
	size_t count = analysis->findings.count, kept = 0;
	struct draft_finding *findings = analysis->findings.items;
	AUTO_FREE size_t *leaders = allocate(count, sizeof(*leaders));

	choose_leaders(analysis, leaders);
	for (size_t i = 0; i < count; i++) {
		size_t leader = find_leader(leaders, i);

		if (leader != i)
			absorb(&findings[leader], &findings[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (leaders[i] != i)
			continue;
		findings[i].value.verdict =
			verdict_of(findings[i].value.false_cost.best, findings[i].value.cost.best);
		findings[kept++] = findings[i];
	}
	analysis->findings.count = kept;
}
