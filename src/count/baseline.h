// SPDX-License-Identifier: GPL-2.0-or-later
/* The means of some runs by name, in a form that can be saved and compared. */
#pragma once

#include "count/results.h"

struct measure {
	const char *name, *unit;
	struct moments moments;
};

struct baseline {
	VEC(struct measure) measures;
	struct pool strings;
};

struct baseline baseline_of(const struct results *results);
void baseline_print(const struct baseline *baseline, FILE *out);
bool baseline_load(struct baseline *baseline, const char *path, struct error *error);
/* nullptr if it has no such measure. */
const struct measure *baseline_find(const struct baseline *baseline, const char *name);
void baseline_free(struct baseline *baseline);
