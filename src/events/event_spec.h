// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses events as users write them: "cycles:u,{cpu/event=0xc0/,r3c},sched:sched_switch". */
#pragma once

#include "events/event_names.h"

struct event_spec {
	const char *name;	     /* for display; lives in the pmus' pool */
	struct perf_event_attr attr; /* without exclusions, unless `has_privilege_modifier` */
	const struct pmu *pmu; /* nullptr unless it was named, or is one of several kinds of core */
	u32 group;	       /* equal, and not 0, for events that are to be counted together */
	const char *unit;
	double scale;
	bool has_privilege_modifier;
	bool untimed;
	const char *obstacle; /* why this machine cannot have the event, or nullptr */
};

typedef VEC(struct event_spec) event_specs;

/* Appends the events of a list. On a hybrid CPU, a generic event becomes one for each kind of core.
 */
bool parse_events(struct pmus *pmus, const char *text, event_specs *specs, struct error *error);
