// SPDX-License-Identifier: GPL-2.0-or-later
/* A buffered stream of bytes from a file or pipe, with lookahead. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

struct input {
	const char *name; /* for messages */
	int fd;
	byte_vec buffer;
	size_t used;	/* bytes of the buffer already consumed */
	int failure;	/* errno of a failed read */
	bool any_order; /* the reader need not put samples in order of time */
};

/* "-" is standard input. */
bool input_open(struct input *input, const char *path, struct error *error);
/* The next `size` bytes, valid until the next peek; nullptr if the stream ends before that. */
const u8 *input_peek(struct input *input, size_t size);
/* Consumes bytes that a peek has shown. */
static inline void input_consume(struct input *input, size_t size)
{
	input->used += size;
}
static inline size_t input_buffered(const struct input *input)
{
	return input->buffer.count - input->used;
}

bool input_is_seekable(const struct input *input);
/* Copies a pipe to a temporary file. Nothing may have been consumed yet. */
bool input_make_seekable(struct input *input, struct error *error);
void input_seek(struct input *input, u64 offset);
void input_close(struct input *input);
