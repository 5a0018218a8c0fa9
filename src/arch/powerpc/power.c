// SPDX-License-Identifier: GPL-2.0-or-later
/* The marked loads and stores of POWER9 and later. */
#include "arch/hardware.h"

static bool plan(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		 struct error *error)
{
	const struct pmu *pmu = pmus_find(pmus, "cpu");

	/* Intel has events of these names too, but nothing called "mark". */
	if (!pmu || !pmu_has(pmu, "format", "mark") || !pmu_has(pmu, "events", "mem-loads"))
		return true;
	return pmu_set_terms(pmu, &plan_memory_event(plan, pmu, "mem-loads", options)->attr,
			     "mem-loads", error) &&
	       pmu_set_terms(pmu, &plan_memory_event(plan, pmu, "mem-stores", options)->attr,
			     "mem-stores", error);
}

const struct hardware_backend power_backend = { .name = "power", .title = "POWER", .plan = plan };
