// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/hardware.h"

#include "events/event.h"
#include "format/perf_record.h"

const struct hardware_backend *const hardware_backends[] = { &pebs_backend, &ibs_backend,
							     &spe_backend, &power_backend,
							     nullptr };

struct planned_event *plan_memory_event(event_plan *plan, const struct pmu *pmu, const char *name,
					const struct hardware_options *options)
{
	struct perf_event_attr attr = event_attr(pmu->type, 0);

	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC |
			   SAMPLE_TYPE_WEIGHT_STRUCT | PERF_SAMPLE_PHYS_ADDR;
	attr.freq = 1;
	attr.sample_freq = HARDWARE_FREQUENCY;
	attr.exclude_user = options->kernel_only;
	attr.exclude_kernel = attr.exclude_hv = options->user_only;
	return vec_push(plan, { .name = name, .attr = attr, .pmu = pmu });
}
