// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The backends that sample memory accesses with a PMU. Each only plans its events from sysfs; one
 * piece of code opens and reads them all. To add one, describe it and list it in hardware.c.
 */
#pragma once

#include "events/pmu.h"
#include "events/stream.h"

struct hardware_options {
	u32 min_latency; /* cycles; 0 for the backend's default */
	bool user_only, kernel_only;
};

struct planned_event {
	const char *name;
	struct perf_event_attr attr;
	const struct pmu *pmu;
	/* It is never sampled, but the next event needs it as its group's leader. */
	bool leads_next;
	bool cannot_exclude_kernel;
	bool only_stores; /* whatever the data sources of its samples say */
};

typedef VEC(struct planned_event) event_plan;

/* Reads a PMU that writes to an AUX buffer, in a format of its own. */
struct aux_reader {
	void (*prepare)(struct perf_event_attr *attr);
	/* Returns the state that the other two take, or nullptr. */
	void *(*open)(const struct stream *stream, const struct stream_event *event,
		      struct error *error);
	void (*drain)(void *state, void (*take)(void *context, struct sample *sample),
		      void *context);
	void (*close)(void *state);
};

struct hardware_backend {
	const char *name; /* for --backend */
	const char *title;
	/* Appends nothing if the machine lacks the hardware. False if the options are impossible.
	 */
	bool (*plan)(struct pmus *pmus, const struct hardware_options *options, event_plan *plan,
		     struct error *error);

	/* The rest may be left out. */
	u8 sample_flags;	  /* set on each of its samples */
	bool may_need_whole_cpus; /* some kernels cannot confine it to one process */
	/* Filters what the hardware cannot. */
	bool (*keeps)(const struct sample *sample, const struct hardware_options *options);
	const struct aux_reader *aux_reader;
};

extern const struct hardware_backend pebs_backend, ibs_backend, spe_backend, power_backend;
/* Ends with nullptr. */
extern const struct hardware_backend *const hardware_backends[];

enum {
	DEFAULT_MIN_LATENCY = 30,
	HARDWARE_FREQUENCY = 4000
};

/* Adds an event that samples addresses, sources and latencies, as far as the options allow. */
struct planned_event *plan_memory_event(event_plan *plan, const struct pmu *pmu, const char *name,
					const struct hardware_options *options);
