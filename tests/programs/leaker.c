// SPDX-License-Identifier: GPL-2.0-or-later
/* Two threads count in one heap object. With an argument, it also leaks. */
#include "team.h"

#include <dlfcn.h>
#include <stdio.h>

static long *counts;
static void *volatile leaked;

static void *count(void *number)
{
	for (long i = 0; i < 3000000; i++)
		__atomic_fetch_add(&counts[(long)number], 1, __ATOMIC_RELAXED);
	return NULL;
}

static NOINLINE void leak(void)
{
	for (int i = 0; i < 10; i++)
		leaked = malloc(100);
}

int main(int argc, char **argv)
{
	/* The second call frees the message of the first, in the program's first free(). */
	if (dlsym(RTLD_DEFAULT, "no_such_function") || dlsym(RTLD_DEFAULT, argv[0]))
		return 2;
	counts = calloc(2, sizeof(*counts));
	run_team(2, count);
	free(counts);
	if (argc > 1)
		leak();
	puts("ok");
	return 0;
}
