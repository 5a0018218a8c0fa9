// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A file that we write. It grows under a temporary name, and displaces the previous one only when
 * told to. A stream (a pipe, a device, or a descriptor that we were given) is written directly.
 */
#pragma once

#include "format/output_kind.h"

struct output_file {
	enum output_kind kind;
	char *wanted; /* the name asked for, at the end of its symbolic links */
	char *path;   /* where the file is now */
	int fd;
	bool is_stream;
	bool is_temporary; /* so closing removes it */
	struct timespec created;
};

/* "-" is standard output. Refuses to displace anything but an earlier output of that kind. */
bool output_file_create(struct output_file *file, const char *path, enum output_kind kind,
			struct error *error);
/* If the file is our standard output, sends all else that would go there to standard error. */
void output_file_reserve(const struct output_file *file);
/* Whether installing would push an earlier output aside. */
bool output_file_would_displace(const struct output_file *file);
/*
 * Gives the file its name. An earlier recording or baseline becomes NAME.old. On failure the file
 * keeps its temporary name, and error->code is EBUSY if other runs are using the name.
 */
bool output_file_install(struct output_file *file, struct error *error);
/* Keeps the file as NAME.failed instead, or under its temporary name if that is somebody's. */
void output_file_set_aside(struct output_file *file);
/* Follows the file if it was moved. If it was deleted, saves it again as a temporary file. */
bool output_file_recover(struct output_file *file, struct error *error);
void output_file_close(struct output_file *file);

/* Whether two names of outputs lead to one place. */
bool output_names_collide(const char *first, const char *second);
/* Whether the descriptor and the name are of one file. */
bool is_open_as(int fd, const char *path);
/*
 * Returns 0 or an errno value. It gives up on a reader that takes nothing for a second, once a
 * signal to stop is pending or `*stopping` is true. `stopping` may be nullptr.
 */
int write_whole(int fd, const void *bytes, size_t size, const bool *stopping);
