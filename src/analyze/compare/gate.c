// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/compare/gate.h"

enum ruling gate_rule_on(const struct cause *cause, double threshold)
{
	if (cause->accepted)
		return RULING_ACCEPTED;
	if (cause->share < threshold)
		return RULING_UNDER_THRESHOLD;
	return cause->finding->verdict == VERDICT_TRUE_SHARING ? RULING_TRUE_SHARING : RULING_FAILS;
}

enum gate_result gate_judge(const struct survey *survey, double threshold)
{
	vec_each (cause, &survey->causes)
		if (gate_rule_on(cause, threshold) == RULING_FAILS)
			return GATE_FAILED;
	return survey->conclusive ? GATE_PASSED : GATE_INCONCLUSIVE;
}
