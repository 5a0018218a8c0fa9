// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base.h"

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

	return checked(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...)
{
	return FORMAT_ARGUMENTS(pattern);
}

void close_all_but(int first, int second)
{
	int highest = MAX(first, second);

	for (int fd = 0; fd < highest; fd++)
		if (fd != first && fd != second)
			close(fd);
	closefrom(highest + 1);
}
