// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `parent COMMAND...` prints its child's id, and later its wait status. It stands in for a shell
 * where that is linked statically, and so cannot load the sampling library.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child = argc > 1 ? fork() : -1;
	int status;

	if (child < 0)
		return 2;
	if (child == 0) {
		execvp(argv[1], argv + 1);
		return 127;
	}
	printf("%d\n", child);
	fflush(stdout);
	if (waitpid(child, &status, 0) != child)
		return 2;
	printf("status %d\n", status);
	return 0;
}
