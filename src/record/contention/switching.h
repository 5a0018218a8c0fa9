// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the program's threads stay on a CPU only briefly, by the scheduler's own sums. */
#pragma once

#include "os/address_spaces.h"

struct seen_switches {
	u32 key; /* tid */
	u64 run_time, switches;
};

struct switching {
	HASHMAP(struct seen_switches) threads; /* at the last look */
	u64 looked, pause;
	bool often;
	double per_second; /* of the threads that were looked at */
};

/* Looks again only when that is due, which is ever more rarely while the answer stays the same. */
bool switches_often(struct switching *switching, const struct spaces *spaces, u64 time);
