// SPDX-License-Identifier: GPL-2.0-or-later
/* AMD's instruction-based sampling: one event tags micro-ops of every kind. */
#include "arch/hardware.h"

static bool plan(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		 struct error *error)
{
	const struct pmu *pmu = pmus_find(pmus, "ibs_op");

	if (!pmu)
		return true;

	struct planned_event *event = plan_memory_event(plan, pmu, "ibs_op", options);

	/* Most micro-ops touch no memory, so it takes more of them. */
	event->attr.sample_freq = 2 * HARDWARE_FREQUENCY;
	if (pmu_has(pmu, "format", "swfilt"))
		return pmu_set_term(pmu, &event->attr, "swfilt", 1, error);
	event->cannot_exclude_kernel = true;
	event->attr.exclude_user = event->attr.exclude_kernel = event->attr.exclude_hv = 0;
	return true;
}

/* Its own latency filter would discard every store, so short loads are dropped here. */
static bool keeps(const struct sample *sample, const struct hardware_options *options)
{
	return sample->kind != ACCESS_READ || sample->latency >= options->min_latency;
}

const struct hardware_backend ibs_backend = {
	.name = "ibs",
	.title = "AMD IBS",
	.plan = plan,
	.sample_flags = SAMPLE_IBS,
	.may_need_whole_cpus = true, /* before Linux 6.2 */
	.keeps = keeps,
};
