// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/input.h"

#include <errno.h>
#include <fcntl.h>

enum {
	READ_SIZE = 1 << 18
};

bool input_open(struct input *input, const char *path, struct error *error)
{
	bool standard = equal(path, "-");

	*input = (struct input){
		.name = standard ? "standard input" : path,
		.fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
	};
	if (input->fd >= 0)
		return true;
	if (errno == ENOENT)
		return fail(
			error,
			"%s does not exist; make a recording with `memc2c record`, or name one with -i",
			path);
	return fail_errno(error, "cannot open %s", path);
}

const u8 *input_peek(struct input *input, size_t size)
{
	byte_vec *buffer = &input->buffer;

	while (buffer->count - input->used < size) {
		if (input->used) {
			buffer->count -= input->used;
			memmove(buffer->items, buffer->items + input->used, buffer->count);
			input->used = 0;
		}
		ssize_t got = TEMP_FAILURE_RETRY(
			read(input->fd, vec_extend(buffer, READ_SIZE), READ_SIZE));

		buffer->count -= READ_SIZE - MAX(got, 0);
		if (got < 0)
			input->failure = errno;
		if (got <= 0)
			return nullptr;
	}
	return buffer->items + input->used;
}

bool input_is_seekable(const struct input *input)
{
	return lseek(input->fd, 0, SEEK_CUR) >= 0;
}

bool input_make_seekable(struct input *input, struct error *error)
{
	if (input_is_seekable(input))
		return true;

	AUTO_FCLOSE FILE *copy = tmpfile();

	for (const u8 *bytes; copy && (bytes = input_peek(input, 1)) &&
			      fwrite(bytes, input_buffered(input), 1, copy);)
		input_consume(input, input_buffered(input));
	if (!copy || fflush(copy) || ferror(copy))
		return fail_errno(error,
				  "cannot copy %s to a temporary file; save it and name it with -i",
				  input->name);
	close(input->fd);
	input->fd = dup(fileno(copy));
	return true;
}

void input_seek(struct input *input, u64 offset)
{
	lseek(input->fd, (off_t)offset, SEEK_SET);
	input->buffer.count = input->used = 0;
}

void input_close(struct input *input)
{
	close_at(&input->fd);
	vec_free(&input->buffer);
}
