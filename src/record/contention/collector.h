// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend that looks for contention: drives a tracer, and turns what it sees into rows. */
#pragma once

#include "arch/hardware.h"
#include "record/session.h"

struct collector_options {
	const char *backend; /* nullptr for the best that works */
	struct hardware_options hardware;
	string_vec events; /* lists, as after -e */
	bool call_chains, heap;
	bool samples_kernel; /* too, if we have the privilege */
	u32 line_size;	     /* 0 for the machine's */
};

/* It must be a session's first backend. The options must outlive the session. */
struct backend_request contention_backend(const struct collector_options *options);
