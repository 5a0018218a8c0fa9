// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base.h"

#include <dirent.h>
#include <sys/syscall.h>

void *checked(void *allocation)
{
	if (!allocation) {
		fputs("memc2c: out of memory\n", stderr);
		_exit(EXIT_OWN_FAILURE);
	}
	return allocation;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

char *format_list(const char *pattern, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, pattern, arguments) < 0 ? nullptr : text);
}

char *format(const char *pattern, ...)
{
	return FORMAT_ARGUMENTS(pattern);
}

static bool is_among(int fd, const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] == fd)
			return true;
	return false;
}

/* Not with closefrom() or close_range(), which older systems lack. */
void close_all_except(const int *kept, size_t count)
{
	DIR *listing = opendir("/proc/self/fd");

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		int fd = (int)strtol(entry->d_name, nullptr, 10);

		if (entry->d_name[0] != '.' && !is_among(fd, kept, count) && fd != dirfd(listing))
			close(fd);
	}
	closedir(listing);
}

void close_all_but(int first, int second)
{
	close_all_except((const int[]){ first, second }, 2);
}

pid_t own_tid(void)
{
	return (pid_t)syscall(SYS_gettid);
}
