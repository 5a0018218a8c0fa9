// SPDX-License-Identifier: GPL-2.0-or-later
/* How much more time each function or system call took than it did on one CPU. */
#pragma once

#include "analyze/scale/ledger.h"

struct growth {
	const char *key; /* the name of a function or a system call */
	double now, before;
	double evidence; /* time at sites where it has a known cause */
	double extra;
};

typedef HASHMAP(struct growth) growth_map;

/* The site's time in the kernel or in user mode. Spinning does not count. */
double own_time(const struct site *site, bool in_kernel);
const char *growth_key(const struct ledger *ledger, const struct site *site, bool in_kernel);
/* Needs the ledger's baseline. Shares `extra` among those that grew. */
void find_growth(struct ledger *ledger, bool in_kernel, double extra, growth_map *growths);
