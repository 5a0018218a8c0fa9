// SPDX-License-Identifier: GPL-2.0-or-later
/* A source of samples, which a session drives while the program runs. */
#pragma once

#include "os/scope.h"
#include "record/tracker.h"

struct backend {
	int wake_fd; /* readable when turn() should not wait for its time */
	/* Starts sampling, once the program runs. */
	void (*start)(struct backend *backend);
	/* Does what is due, and returns when to be called again. */
	u64 (*turn)(struct backend *backend);
	/* Reports what is left, lets go of the program, and frees the backend. */
	void (*close)(struct backend *backend);
};
