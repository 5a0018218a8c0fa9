// SPDX-License-Identifier: GPL-2.0-or-later
/* The rule by which `memc2c check` passes or fails a run. */
#pragma once

#include "analyze/compare/report_set.h"

enum ruling {
	RULING_FAILS,
	RULING_ACCEPTED,
	RULING_UNDER_THRESHOLD,
	RULING_TRUE_SHARING
};

enum gate_result {
	GATE_PASSED,
	GATE_FAILED,
	GATE_INCONCLUSIVE /* nothing fails, but something that would may have gone unseen */
};

/* `threshold` is the share from which false sharing fails. */
enum ruling gate_rule_on(const struct set_finding *entry, double threshold);
enum gate_result gate_judge(const struct report_set *set, double threshold);
