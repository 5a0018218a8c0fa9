// SPDX-License-Identifier: GPL-2.0-or-later
/* Text that we print to a named output. It gets there whole or not at all. */
#pragma once

#include "format/output_file.h"

struct document {
	FILE *out; /* print to this */
	char *text;
	size_t size;
	struct output_file file;
	const bool *stopping; /* the caller may set it; see write_whole() */
	int failure;	      /* the errno value of the first failed write, when writing through */
};

/* Call it before the work, so that a bad name is refused early. No file is changed yet. */
bool document_open(struct document *document, const char *path, enum output_kind kind,
		   struct error *error);
/* The same, for counts that are to follow what the file holds. */
bool document_open_log(struct document *document, const char *path, struct error *error);
/* The same, for standard output or standard error. `name` is for messages. */
void document_open_stream(struct document *document, int fd, const char *name);
/* For text too large to hold. Call it just before printing, and document_save() after. */
bool document_write_through(struct document *document, struct error *error);
/* Writes what was printed. Later calls add to that. */
bool document_save(struct document *document, struct error *error);
/* Drops what was not saved. A zeroed document may be freed too. */
void document_free(struct document *document);
