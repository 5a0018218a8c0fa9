// SPDX-License-Identifier: GPL-2.0-or-later
/* A new recording's file, which displaces the previous one only when told to. */
#pragma once

#include "core/error.h"

struct output_file {
	char *path;
	char *temporary; /* where it is until output_file_install(); NULL for a device or pipe */
	int fd;
	bool regular;
};

/* Creates the file, with mode 0600, under a temporary name beside `path`. */
bool output_file_create(struct output_file *file, const char *path, struct error *error);
/* Gives it its name. A file that had the name becomes PATH.old. */
bool output_file_install(struct output_file *file, struct error *error);
/* Removes a file that was never installed. */
void output_file_close(struct output_file *file);
