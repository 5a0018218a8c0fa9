// SPDX-License-Identifier: GPL-2.0-or-later
/* `numa remote` binds a table to node 1 and uses it from CPU 0. `numa touch` faults it in, and
 * fights over it. */
#include "team.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
	PAGE = 4096,
	PAGES = 4096,
	BIND = 2
};

static volatile long table[PAGES][PAGE / sizeof(long)] __attribute__((aligned(PAGE)));

static NOINLINE void prepare(void)
{
	madvise((void *)table, sizeof(table), MADV_NOHUGEPAGE);
	for (int page = 0; page < PAGES; page++)
		table[page][0] = 1;
}

static void bind_apart(void)
{
	unsigned long nodes = 1 << 1;
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	if (sched_setaffinity(0, sizeof(first), &first) ||
	    syscall(SYS_mbind, table, sizeof(table), BIND, &nodes, 8 * sizeof(nodes), 0))
		abort();
	prepare();
}

static void *use(void *number)
{
	while (RUNNING)
		table[PAGES / 2][(long)number]++;
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "remote", use, 2, bind_apart },
					       { "touch", use, 2, prepare },
					       { 0 } };

	(void)argc;
	return play(scenes, argv);
}
