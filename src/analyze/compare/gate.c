// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/gate.h"

static enum ruling rule_on(const struct set_finding *entry, double threshold)
{
	if (entry->accepted)
		return RULING_ACCEPTED;
	if (entry->share < threshold)
		return RULING_UNDER_THRESHOLD;
	if (entry->finding->verdict == VERDICT_TRUE_SHARING)
		return RULING_TRUE_SHARING;
	return entry->false_shares.best < threshold ? RULING_UNDER_THRESHOLD : RULING_FAILS;
}

enum gate_result gate_judge(struct report_set *set, double threshold)
{
	enum gate_result result = set->conclusive ? GATE_PASSED : GATE_INCONCLUSIVE;

	vec_each (entry, &set->findings) {
		entry->ruling = rule_on(entry, threshold);
		if (entry->ruling == RULING_FAILS)
			result = GATE_FAILED;
	}
	return result;
}
