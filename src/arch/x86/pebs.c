// SPDX-License-Identifier: GPL-2.0-or-later
/* Intel's precise events: loads above a latency, and stores. */
#include "arch/hardware.h"
#include "events/event_names.h"
#include "os/sysfs.h"

/* 3 would confine the event to a counter that cannot count loads. */
enum {
	PRECISION = 2,
	MIN_LATENCY = 3
};

static bool plan_loads(const struct pmu *pmu, const struct hardware_options *options,
		       event_plan *plan, struct error *error)
{
	if (pmu_has(pmu, "events", "mem-loads-aux")) {
		struct planned_event *leader =
			plan_memory_event(plan, pmu, "mem-loads-aux", options);

		leader->leads_next = true;
		leader->attr.freq = leader->attr.sample_freq = leader->attr.sample_type = 0;
		if (!pmu_set_terms(pmu, &leader->attr, "mem-loads-aux", error))
			return false;
	}

	struct perf_event_attr *attr = &plan_memory_event(plan, pmu, "mem-loads", options)->attr;

	attr->precise_ip = PRECISION;

	bool is_in_sysfs = pmu_has(pmu, "events", "mem-loads");
	bool encoded;

	if (is_in_sysfs)
		encoded = pmu_set_terms(pmu, attr, "mem-loads", error);
	else
		encoded = encode_model_event("MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=3", attr);
	if (!encoded) {
		plan->count--;
		return !is_in_sysfs;
	}
	return pmu_set_term(pmu, attr, "ldlat",
			    MAX(options->min_latency ?: DEFAULT_MIN_LATENCY, MIN_LATENCY), error);
}

static bool plan(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		 struct error *error)
{
	pmus_load(pmus);
	vec_each (pmu, &pmus->all) {
		if (!pmu->is_core || !pmu_has(pmu, "format", "ldlat") ||
		    sysfs_number(0, "%s/caps/max_precise", pmu->directory) < 1)
			continue;
		if (!plan_loads(pmu, options, plan, error))
			return false;
		if (!pmu_has(pmu, "events", "mem-stores"))
			continue;

		struct planned_event *stores = plan_memory_event(plan, pmu, "mem-stores", options);

		stores->only_stores = true;
		stores->attr.precise_ip = PRECISION;
		if (!pmu_set_terms(pmu, &stores->attr, "mem-stores", error))
			return false;
	}
	return true;
}

const struct hardware_backend pebs_backend = { .name = "pebs",
					       .title = "Intel PEBS",
					       .plan = plan };
