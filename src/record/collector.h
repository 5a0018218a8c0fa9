// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend that looks for contention: drives a tracer, and turns what it sees into rows. */
#pragma once

#include "record/backend.h"

struct collector_options {
	bool call_chains, heap;
	u32 line_size; /* 0 for the machine's */
};

struct backend *collector_open(const struct collector_options *options, const struct scope *scope,
			       struct tracker *tracker, struct error *error);
