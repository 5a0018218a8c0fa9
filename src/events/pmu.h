// SPDX-License-Identifier: GPL-2.0-or-later
/* The performance monitoring units that sysfs describes, and their event encodings. */
#pragma once

#include "util/error.h"
#include "util/pool.h"
#include "util/text.h"

#include <linux/perf_event.h>

struct pmu {
	const char *name, *directory;
	u32 type;
	u32_vec cpus; /* empty if it works on all */
	bool is_core; /* it counts cycles and the like */
};

struct pmus {
	const char *root;
	bool loaded;
	VEC(struct pmu) all; /* by name */
	struct pool strings;
};

/* Reads sysfs, the first time only. */
void pmus_load(struct pmus *pmus);
const struct pmu *pmus_find(struct pmus *pmus, const char *name);
size_t pmus_count_cores(struct pmus *pmus);
void pmus_free(struct pmus *pmus);

/* `folder` is "events", "format" or "caps". */
bool pmu_has(const struct pmu *pmu, const char *folder, const char *name);
/* Appends the names in a folder, in order. They live in the pool. */
void list_directory(const char *path, struct pool *pool, string_vec *names);
/* Sets one term, such as "umask", or "config1" as a whole. */
bool pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		  struct error *error);
/* Sets a list such as "event=0xcd,ldlat=3,any". A term may also be the name of one of its events.
 */
bool pmu_set_terms(const struct pmu *pmu, struct perf_event_attr *attr, const char *terms,
		   struct error *error);
