// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes rows to a recording file, chunk by chunk. */
#pragma once

#include "format/recording.h"
#include "util/error.h"

struct writer {
	struct sink sink;
	int fd;
	int copy_fd;	      /* gets the same bytes, unless it is -1 */
	const bool *stopping; /* the caller may set it; see write_whole() */
	size_t chunk_rows;
	struct recording pending;
	size_t pending_bytes; /* of strings */
	u64 written;
	u64 thread_changes; /* context switches, and samples of another thread than the last */
	u32 last_tid;
	int failure; /* errno of the first failed write; nothing is written after it */
};

/* `chunk_rows` trades memory for compression. The descriptor stays the caller's. */
void writer_init(struct writer *writer, int fd, size_t chunk_rows);
/* Also writes to `fd`, so that a stream can be read back. Call it before the first row. */
void writer_copy_to(struct writer *writer, int fd);
/* Puts every row taken so far into the file. */
void writer_flush(struct writer *writer);
/* Marks the file complete. */
void writer_finish(struct writer *writer);
/* False if any write has failed. `path` is for the message. */
bool writer_check(const struct writer *writer, const char *path, struct error *error);
void writer_free(struct writer *writer);
