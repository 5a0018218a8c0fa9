// SPDX-License-Identifier: GPL-2.0-or-later
/* One recording from start to end: the program, a backend and the file. */
#pragma once

#include "format/output_file.h"
#include "format/writer.h"
#include "names/namer.h"
#include "os/target.h"
#include "record/backend.h"

struct session_options {
	char *const *command; /* may be empty if the scope names what to observe */
	const char *output;
	u64 delay, duration; /* 0 for none */
	bool with_arguments;
	bool reads_back; /* the caller needs session_readable_fd(), even for a stream */
};

struct session {
	struct session_options options;
	struct scope *scope;
	u64 began;
	struct target target;
	struct output_file file;
	struct writer writer;
	struct namer namer; /* between the tracker and the writer */
	struct tracker tracker;
	struct backend
		*backend; /* set by the caller between session_prepare() and session_start() */
	FILE *copy;	  /* of a recording that goes to a stream */
	bool has_tried_to_install;
	bool has_substance; /* by the end of the sampling */
};

bool session_prepare(struct session *session, struct scope *scope,
		     const struct session_options *options, struct error *error);
/* Starts the program. See target_release(). */
bool session_start(struct session *session, struct error *error);
/* Returns when the time is up, a write fails, or there is nothing left to observe. */
void session_run(struct session *session);
/* Stores the remaining names, and completes the file. False if any write failed. */
bool session_finish(struct session *session, struct error *error);
/*
 * Waits for the command to end, and leaves the recording at session->file.path. If that is not the
 * name asked for, `remark` says why.
 */
bool session_keep(struct session *session, struct error *remark, struct error *error);
/* A descriptor from which the recording can be read again, or -1. It stays the session's. */
int session_readable_fd(const struct session *session);
void session_free(struct session *session);
