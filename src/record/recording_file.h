// SPDX-License-Identifier: GPL-2.0-or-later
/* The file that a session's rows go to, and the rules for when it replaces an earlier recording. */
#pragma once

#include "format/output_file.h"
#include "format/writer.h"
#include "record/session.h"

struct recording_file {
	struct output_file output;
	struct writer writer; /* its sink takes the rows */
	struct ticker ticker; /* flushes, and ends the recording if a write has failed */
	FILE *copy;	      /* of a recording that goes to a stream */
	bool has_tried_to_install;
};

/* Call it before session_prepare(): a FIFO may keep us waiting, and signals must end us then. */
bool recording_file_create(struct recording_file *file, const char *path, struct error *error);
/*
 * Starts writing. Call it after session_prepare(), from when a failed write is no signal.
 * `reads_back` makes recording_file_readable_fd() work for a stream too.
 */
bool recording_file_begin(struct recording_file *file, const struct session *session,
			  bool reads_back, struct error *error);
/* Writes the rows so far, and gives the file its name once the run deserves that. */
void recording_file_flush(struct recording_file *file, const struct session *session);
/* Stores the session's remaining names, and completes the file. False if any write failed. */
bool recording_file_finish(struct recording_file *file, struct session *session,
			   struct error *error);
/*
 * Leaves the recording at file->output.path, once the command has ended. If that is not the name
 * asked for, `remark` says why.
 */
bool recording_file_keep(struct recording_file *file, const struct session *session,
			 struct error *remark, struct error *error);
/* A descriptor from which the recording can be read again, or -1. It stays the file's. */
int recording_file_readable_fd(const struct recording_file *file);
/* A zeroed one can be closed too. */
void recording_file_close(struct recording_file *file);
