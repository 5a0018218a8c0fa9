// SPDX-License-Identifier: GPL-2.0-or-later
/* One recording from start to end: the program, a backend and the file. */
#pragma once

#include "core/target.h"
#include "format/output_file.h"
#include "format/writer.h"
#include "record/backend.h"

struct session_options {
	char *const *command; /* may be empty if the scope names what to observe */
	const char *output;
	u64 delay, duration; /* 0 for none */
};

struct session {
	struct session_options options;
	struct scope *scope;
	u64 began;
	struct target target;
	struct output_file file;
	struct writer writer;
	struct tracker tracker;
	struct backend
		*backend; /* set by the caller between session_prepare() and session_start() */
	struct error install_failure; /* has a code if the file had to keep its temporary name */
};

/* Reads the recording at `path`, and gives the sink the names that its reports will need. */
typedef void name_fetcher(const char *path, struct modules *modules, struct sink *sink);

bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error);
/* Starts the program, and only then displaces the previous recording. See target_release(). */
bool session_start(struct session *session, struct error *error);
/* Returns when the time is up, or there is nothing left to observe. */
void session_run(struct session *session);
/* Stores the names that `fetch` looks up, completes the file, and waits for the command to end. */
bool session_finish(struct session *session, name_fetcher *fetch, struct error *error);
void session_free(struct session *session);
