// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts a long recording into files that each stand alone, and deletes the oldest of them. */
#pragma once

#include "format/tee.h"
#include "record/recording_file.h"
#include "watch/history.h"

#include <sys/stat.h>

struct rotation_options {
	u64 interval; /* 0 for a recording of one file */
	u64 keep;     /* how many finished files; 0 for all */
};

struct finished_file {
	char *path;
	struct stat status;
};

struct rotation {
	struct rotation_options options;
	const char *stem;
	struct recording_file *file; /* the one being written */
	struct ticker ticker;	     /* in place of the file's own */
	struct tee tee;		     /* takes the session's rows */
	struct history history;
	u64 rotated; /* when last */
	VEC(struct finished_file) finished;
	struct error error; /* why the recording ended early, unless its message is empty */
};

/* "STEM.20270104T144115Z", by the time now, and such that no file has that name. */
char *dated_name(const char *stem);

/* The caller creates the first file, under dated_name(stem), and completes the last. */
void rotation_init(struct rotation *rotation, struct rotation_options options, const char *stem,
		   struct recording_file *file);
/* Counts the current file as finished, and deletes those that are then too many. */
void rotation_count_file(struct rotation *rotation);
/* A zeroed one can be freed too. */
void rotation_free(struct rotation *rotation);
