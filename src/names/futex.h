// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the futex that a thread sleeps on. */
#pragma once

#include "names/names.h"

struct futex_query {
	const struct code_address *frames; /* return addresses, the innermost first */
	size_t frame_count;
	u32 stack;
	u64 address;
	const struct mapping *image; /* as in struct data_query */
};

/* Also gives the function by which the program entered the runtime, or "". */
struct datum futex_find(struct names *names, const struct futex_query *futex, const char **entered);
