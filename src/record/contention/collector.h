// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend that looks for contention: drives a tracer, and turns what it sees into rows. */
#pragma once

#include "arch/hardware.h"
#include "record/session.h"

struct collector_options {
	const char *backend; /* NULL for the best that works */
	struct hardware_options hardware;
	string_vec events; /* lists, as after -e */
	bool call_chains, heap;
	u32 line_size; /* 0 for the machine's */
};

/* `fallback` gets a message if the user should know why a better backend was not used. */
struct backend *collector_open(const struct collector_options *options, struct session *session,
			       struct error *fallback, struct error *error);
