// SPDX-License-Identifier: GPL-2.0-or-later
/* Every event that has a name: the kernel's generic ones, sysfs's, tracepoints and libpfm4's. */
#pragma once

#include "events/pmu.h"

enum event_family {
	FAMILY_HARDWARE,
	FAMILY_CACHE,
	FAMILY_SOFTWARE,
	FAMILY_TOOL,
	FAMILY_PMU,
	FAMILY_TRACEPOINT,
	FAMILY_MODEL
};

/* Events that we measure ourselves. */
#define EVENT_TYPE_TOOL UINT32_MAX
enum tool_event {
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_PEAK_MEMORY
};

struct named_event {
	const char *name, *alias, *description; /* the last two may be nullptr */
	enum event_family family;
	u32 type; /* these two for the first four families only */
	u64 config;
};

typedef void event_visitor(void *context, const struct named_event *event);

void each_generic_event(event_visitor *visit, void *context);
void each_event(struct pmus *pmus, event_visitor *visit, void *context);

/* Sets the type and config of a generic event. False if there is none of that name. */
bool encode_generic_event(const char *name, struct perf_event_attr *attr);
/* The same through libpfm4, for the events of this CPU model. */
bool encode_model_event(const char *name, struct perf_event_attr *attr);
/* The folder of tracepoints, or nullptr if tracefs is not mounted or not ours to read. Caller
 * frees.
 */
char *tracepoint_directory(const char *root);
