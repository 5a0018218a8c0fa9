// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The bundle's bin/memc2c. It is static, so it needs nothing of the system, and it starts the real
 * program with the bundle's own loader. It sets no variable that a profiled program would inherit.
 */
#include "util/base.h"

#include <libgen.h>

static int give_up(const char *what)
{
	fprintf(stderr, "memc2c: cannot start %s: %m; mount /proc, and unpack the whole bundle\n",
		what);
	return EXIT_OWN_FAILURE;
}

int main(int count, char **arguments)
{
	enum {
		MOST_ADDED = 8
	};
	char self[PATH_MAX], loader[2 * PATH_MAX], program[2 * PATH_MAX];
	char *command[count + MOST_ADDED], **next = command;

	if (!realpath("/proc/self/exe", self))
		return give_up("/proc/self/exe");

	const char *top = dirname(dirname(self));

	snprintf(loader, sizeof(loader), "%s/libexec/memc2c", top);
	snprintf(program, sizeof(program), "%s/lib/memc2c", top);
	*next++ = loader;
	*next++ = "--library-path";
	*next++ = "$ORIGIN"; /* the loader puts in the folder of the program */
#if __GLIBC_PREREQ(2, 33)
	*next++ = "--argv0";
	*next++ = arguments[0];
#endif
	*next++ = program;
	memcpy(next, arguments + 1, count * sizeof(char *));
	execv(loader, command);
	return give_up(loader);
}
