// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/report_set.h"

#include "analyze/findings/keys.h"

static struct set_finding *find_cause(struct set_finding *findings, size_t count,
				      const struct finding *finding)
{
	for (size_t i = 0; i < count; i++)
		if (equal(findings[i].finding->key, finding->key))
			return &findings[i];
	for (size_t i = 0; i < count; i++)
		if (keys_overlap(findings[i].finding, finding))
			return &findings[i];
	return nullptr;
}

const struct set_finding *report_set_find(const struct report_set *set,
					  const struct finding *finding)
{
	return find_cause(set->findings.items, set->findings.count, finding);
}

static int by_share(const void *a, const void *b)
{
	const struct set_finding *x = a, *y = b;

	return COMPARE(y->share, x->share) ?: strcmp(x->finding->key, y->finding->key);
}

static int by_line_cost(const void *a, const void *b)
{
	const struct set_line *x = a, *y = b;

	if (x->line->rank != y->line->rank)
		return COMPARE(y->line->rank, x->line->rank);
	if (x->line->cost != y->line->cost)
		return COMPARE(y->line->cost, x->line->cost);
	return COMPARE(x->finding, y->finding) ?: COMPARE(x->line, y->line);
}

static void add_totals(struct set_totals *totals, const struct summary *summary)
{
	totals->samples += summary->samples;
	totals->threads += summary->active_threads;
	totals->probes += summary->probes;
	totals->lost += summary->lost;
	totals->whole += summary->whole;
	counts_add(&totals->counts, &summary->counts);
}

static void add_share(struct range *share, struct range cost, const struct set_totals *totals)
{
	if (totals->whole > 0)
		*share = range_capped(range_sum(*share, range_scaled(cost, 1 / totals->whole)), 1);
}

static void add_findings(struct report_set *set, const struct report *report)
{
	size_t earlier = set->findings.count;
	AUTO_VEC u32_vec causes = {};

	vec_each (finding, &report->findings) {
		struct set_finding *entry = find_cause(set->findings.items, earlier, finding);

		if (!entry)
			entry = vec_push(&set->findings, { .report = report, .finding = finding });
		if (finding->cost.best > entry->finding->cost.best) {
			entry->report = report;
			entry->finding = finding;
		}
		add_share(&entry->shares, finding->cost, &set->totals);
		add_share(&entry->false_shares, finding->false_cost, &set->totals);
		entry->share = entry->shares.best;
		u32_vec_add(&causes, entry - set->findings.items);
	}
	vec_each (cause, &causes)
		set->findings.items[*cause].reports++;
}

void report_set_gather(struct report_set *set)
{
	set->conclusive = true;
	vec_each (report, &set->reports) {
		add_totals(&set->totals, &report->summary);
		set->conclusive &= report->summary.conclusive;
	}
	vec_each (report, &set->reports)
		add_findings(set, report);
	if (set->reports.count > 1)
		vec_sort(&set->findings, by_share);
	vec_each (entry, &set->findings)
		vec_each (line, &entry->finding->lines)
			vec_push(&set->lines, { line, entry - set->findings.items });
	/* The costs of lines from different runs cannot be compared. */
	if (set->reports.count == 1)
		vec_sort(&set->lines, by_line_cost);
	if (set->findings.count)
		set->status = STATUS_CONTENDED;
	else
		set->status = set->conclusive ? STATUS_CLEAN : STATUS_INCONCLUSIVE;
}
