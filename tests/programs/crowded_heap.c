// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `crowded_heap SIZE COUNT` fills the heap with objects, and prints its peak memory in KiB. With
 * "fight", two threads also fight over two neighbours in the middle, which are then freed. With
 * "varied", objects of every size up to SIZE have come from several places before them.
 */
#include "team.h"

#include <stdio.h>
#include <sys/resource.h>

static char *contended[2];
static size_t size;
static void *volatile latest;

static void *count(void *number)
{
	/* The end of the first and the start of the second. */
	char *own = number ? contended[1] : contended[0] + size - 1;

	do
		INCREMENT(*own);
	while (RUNNING);
	return NULL;
}

static NOINLINE void fill(size_t objects)
{
	while (objects--) {
		latest = malloc(size);
		memset(latest, 1, size);
	}
}

static NOINLINE void use_many_kinds(void)
{
	for (size_t bytes = 1; bytes <= size; bytes++) {
		latest = malloc(bytes);
		latest = calloc(1, bytes);
		latest = realloc(latest, bytes);
		latest = malloc(bytes);
		latest = calloc(bytes, 1);
	}
}

static NOINLINE void make_neighbours(void)
{
	do {
		contended[0] = contended[1];
		contended[1] = malloc(size);
	} while (!contended[0] ||
		 (uintptr_t)(contended[0] + size - 1) / 64 != (uintptr_t)contended[1] / 64);
}

int main(int argc, char **argv)
{
	struct rusage usage;

	if (argc < 3)
		return 2;
	size = strtoul(argv[1], NULL, 10);

	size_t objects = strtoul(argv[2], NULL, 10);

	fill(objects / 2);
	for (int i = 0; argc > 3 && strcmp(argv[3], "varied") == 0 && i < 8; i++)
		use_many_kinds();
	if (argc > 3)
		make_neighbours();
	fill(objects / 2);
	if (argc > 3) {
		run_team(2, count);
		free(contended[0]);
		free(contended[1]);
		usleep(200000);
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld\n", usage.ru_maxrss);
	return 0;
}
