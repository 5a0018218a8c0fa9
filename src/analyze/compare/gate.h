// SPDX-License-Identifier: GPL-2.0-or-later
/* The rule by which `memc2c check` passes or fails a run. */
#pragma once

#include "report/report_set.h"

/* Sets the ruling of each finding. `threshold` is the share from which false sharing fails. */
enum gate_result gate_judge(struct report_set *set, double threshold);
