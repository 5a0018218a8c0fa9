// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/findings/merge.h"

#include "analyze/findings/callers.h"
#include "analyze/findings/findings.h"
#include "analyze/findings/objects.h"
#include "analyze/findings/subject.h"

/* A verdict counts towards a finding's if its lines have this much of the stake. */
#define VERDICT_SHARE 0.2

struct cause {
	struct cause_key {
		const void *what, *where;
		u64 detail;
	} key;
	size_t finding; /* + 1 */
};

/* The same field of the same type or array; failing that, the same allocation site or code. */
static struct cause_key cause_of(struct report *report, const struct report_access *access)
{
	const struct object *object = &access->object;
	struct location where =
		object->allocation ? locate_allocation(report, object->allocation) : access->where;

	if (access_names_its_field(access))
		return (struct cause_key){ access->generic_name, NULL, 0 };
	if (object_is_variable(object))
		return (struct cause_key){ access->generic_name, where.function, 0 };
	return *where.function ? (struct cause_key){ where.function, where.file, where.line }
			       : (struct cause_key){ NULL, where.module, where.offset };
}

static size_t find_leader(const size_t *leaders, size_t at)
{
	while (leaders[at] != at)
		at = leaders[at];
	return at;
}

static void absorb(struct finding *into, struct finding *from)
{
	into->stake += from->stake;
	into->line_count += from->line_count;
	into->stride = into->stride ?: from->stride;
	vec_append(&into->lines, from->lines.items, from->lines.count);
	vec_append(&into->cohorts, from->cohorts.items, from->cohorts.count);
	from->lines.count = 0;
	finding_free(from);
}

void merge_findings_by_cause(struct report *report)
{
	size_t count = report->findings.count, kept = 0;
	struct finding *findings = report->findings.items;
	AUTO_HASHMAP HASHMAP(struct cause) causes = { 0 };
	AUTO_FREE size_t *leaders = allocate(count, sizeof(*leaders));
	AUTO_FREE double(*stakes)[VERDICT_MIXED + 1] = allocate(count, sizeof(*stakes));

	for (size_t i = 0; i < count; i++) {
		leaders[i] = i;
		vec_each (line, &findings[i].lines) {
			vec_each (access, &line->accesses) {
				struct cause *cause =
					hashmap_get(&causes, cause_of(report, access));

				cause->finding = cause->finding ?: i + 1;

				size_t ours = find_leader(leaders, i),
				       theirs = find_leader(leaders, cause->finding - 1);

				leaders[MAX(ours, theirs)] = MIN(ours, theirs);
			}
		}
	}
	for (size_t i = 0; i < count; i++) {
		size_t leader = find_leader(leaders, i);

		stakes[leader][findings[i].verdict] += findings[i].stake;
		if (leader != i)
			absorb(&findings[leader], &findings[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (leaders[i] != i)
			continue;
		findings[i].verdict = 0;
		for (enum verdict verdict = VERDICT_FALSE_SHARING; verdict <= VERDICT_MIXED;
		     verdict++)
			findings[i].verdict |=
				stakes[i][verdict] >= VERDICT_SHARE * findings[i].stake ? verdict
											: 0;
		findings[kept++] = findings[i];
	}
	report->findings.count = kept;
}
