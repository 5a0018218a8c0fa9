// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/gate.h"

enum ruling gate_rule_on(const struct set_finding *entry, double threshold)
{
	if (entry->accepted)
		return RULING_ACCEPTED;
	if (entry->share < threshold)
		return RULING_UNDER_THRESHOLD;
	return entry->finding->verdict == VERDICT_TRUE_SHARING ? RULING_TRUE_SHARING : RULING_FAILS;
}

enum gate_result gate_judge(const struct report_set *set, double threshold)
{
	vec_each (entry, &set->findings)
		if (gate_rule_on(entry, threshold) == RULING_FAILS)
			return GATE_FAILED;
	return set->conclusive ? GATE_PASSED : GATE_INCONCLUSIVE;
}
