// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the input as files, to parsers that open their own. The linker sends their calls here. */
#include "fuzzer.h"

#include <errno.h>
#include <fcntl.h>

int __real_open(const char *path, int flags, ...);
int __real_access(const char *path, int mode);
FILE *__real_fopen(const char *path, const char *mode);

/* libFuzzer's own threads must still see the real ones. */
static thread_local const char *files, *files_end;

void use_fake_files(const void *bytes, size_t size)
{
	files = bytes;
	files_end = files + size;
}

void use_real_files(void)
{
	files = nullptr;
}

static bool is_real(const char *path)
{
	const char *own = "/proc/self/fd/";

	return !files || (starts_with(path, own) && path_basename(path) == path + strlen(own));
}

static int open_fake(const char *path)
{
	AUTO_FREE char *heading = format("\f%s\n", path_basename(path));
	const char *start = memmem(files, files_end - files, heading, strlen(heading));

	if (!start) {
		errno = ENOENT;
		return -1;
	}
	start += strlen(heading);

	const char *end = memchr(start, '\f', files_end - start) ?: files_end;

	return file_holding(start, end - start);
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	return is_real(path) ? __real_open(path, flags, mode) : open_fake(path);
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	/* libFuzzer writes the input that crashed through here. */
	if (is_real(path) || *mode == 'w')
		return __real_fopen(path, mode);

	int fd = open_fake(path);

	return fd < 0 ? nullptr : fdopen(fd, "r");
}

int __wrap_access(const char *path, int mode)
{
	if (is_real(path))
		return __real_access(path, mode);

	AUTO_CLOSE int fd = open_fake(path);

	return fd < 0 ? -1 : 0;
}
