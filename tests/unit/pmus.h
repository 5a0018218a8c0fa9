// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes PMUs in the scratch folder, as sysfs would. */
#pragma once

#include "unit.h"

enum {
	CPU_TYPE = 4,
	ATOM_TYPE = 10,
	IBS_TYPE = 11,
	SPE_TYPE = 12
};

/* Each file is given as "path=contents". */
void describe_pmu(const char *name, const char *const *files);
#define PMU(name, ...) describe_pmu(name, (const char *const[]){ __VA_ARGS__, nullptr })

void describe_intel_core(const char *name, const char *type, const char *loads, const char *stores);
/* Two P-cores that need the auxiliary leader, and two E-cores. */
void describe_alder_lake(void);
