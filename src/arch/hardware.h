// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The backends that sample memory accesses with a PMU. Each only plans its events from sysfs; one
 * piece of code opens and reads them all. To add one, write its plan and list it in hardware.c.
 */
#pragma once

#include "events/pmu.h"

struct hardware_options {
	u32 min_latency; /* cycles; 0 for the backend's default */
	bool user_only, kernel_only;
};

struct planned_event {
	const char *name;
	struct perf_event_attr attr;
	const struct pmu *pmu;
	bool leads_next; /* it is never sampled, but the next event needs it as its group's leader
			  */
	bool is_ibs;	 /* which also cannot always tell user from kernel, or follow one process */
	bool is_spe;	 /* it writes packets to an AUX buffer */
};

typedef VEC(struct planned_event) event_plan;

struct hardware_backend {
	const char *name, *title;
	/* Appends nothing if the machine lacks the hardware. False if the options are impossible.
	 */
	bool (*plan)(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		     struct error *error);
};

extern const struct hardware_backend pebs_backend, ibs_backend, spe_backend, power_backend;
/* Ends with NULL. */
extern const struct hardware_backend *const hardware_backends[];

enum {
	DEFAULT_MIN_LATENCY = 30,
	HARDWARE_FREQUENCY = 4000
};

/* Adds an event that samples addresses, sources and latencies, as far as the options allow. */
struct planned_event *plan_memory_event(event_plan *plan, const struct pmu *pmu, const char *name,
					const struct hardware_options *options);
