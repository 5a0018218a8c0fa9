// SPDX-License-Identifier: GPL-2.0-or-later
/* With a size, two threads fight at the far end of one block. Without, prints where blocks land. */
#include "team.h"

#include <stdio.h>

static char *tail;

static void *count(void *number)
{
	char *own = tail + (long)number;

	while (RUNNING)
		INCREMENT(*own);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		for (size_t size = 1; size < 3000; size = size * 3 / 2 + 1)
			printf("%zu\n",
			       (uintptr_t)(size % 2 ? malloc(size) : calloc(1, size)) % 4096);
		return 0;
	}

	size_t size = strtoul(argv[1], NULL, 10);
	char *block = malloc(size);

	tail = block + size - 8;
	run_team(2, count);
	free(block);
	usleep(300000);
	return 0;
}
