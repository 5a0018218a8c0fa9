// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A source of rows, which a session drives while the program runs.
 *
 * A session can have several. The first one tells the live state of tasks and mappings. The others
 * read them there, and add only what that one does not know.
 */
#pragma once

#include "os/scope.h"
#include "record/live_state.h"

struct backend {
	int wake_fd; /* readable when turn() should not wait for its time */
	/* Starts sampling, once the program runs. */
	void (*start)(struct backend *backend);
	/* Takes in what has happened, before any backend has its turn. May be nullptr. */
	void (*collect)(struct backend *backend);
	/* Does what is due, and returns when to be called again. It may be called earlier. */
	u64 (*turn)(struct backend *backend);
	/* Reports what is left, lets go of the program, and frees the backend. */
	void (*close)(struct backend *backend);
	/* Set by turn() if other work of ours before the next one would disturb a measurement. */
	bool needs_quiet;
};

struct session;

struct backend_request {
	struct backend *(*open)(const void *options, struct session *session, struct error *error);
	const void *options; /* of the type that `open` expects */
};
