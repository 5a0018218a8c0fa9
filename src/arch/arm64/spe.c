// SPDX-License-Identifier: GPL-2.0-or-later
/* Arm's Statistical Profiling Extension: loads and stores in one event, since the PMU is exclusive.
 */
#include "arch/arm64/spe_buffers.h"
#include "os/sysfs.h"

/* In operations of every kind, and a multiple of 256. */
enum {
	PERIOD = 1 << 17
};

static bool plan(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		 struct error *error)
{
	pmus_load(pmus);
	vec_each (pmu, &pmus->all) {
		if (!starts_with(pmu->name, "arm_spe_"))
			continue;

		struct planned_event *event = plan_memory_event(plan, pmu, pmu->name, options);

		event->attr.sample_type = event->attr.freq = 0;
		event->attr.sample_period =
			MAX(PERIOD, sysfs_number(0, "%s/caps/min_interval", pmu->directory));
		/* The latency filter drops stores too, so it is off unless it was asked for. */
		if (!pmu_set_terms(pmu, &event->attr, "ts_enable,jitter,load_filter,store_filter",
				   error) ||
		    !pmu_set_term(pmu, &event->attr, "min_latency", options->min_latency, error))
			return false;
	}
	return true;
}

const struct hardware_backend spe_backend = {
	.name = "spe",
	.title = "Arm SPE",
	.plan = plan,
	.aux_reader = &spe_reader,
};
