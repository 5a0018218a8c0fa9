// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints its process id, does as its argument says, waits for the file `go` and exits with 7.
 * A number is a signal to raise, "read" reads the terminal and "deaf" ignores Ctrl-Z. "own-group"
 * leaves its process group, and then stops.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int stop = (int)strtol(mode, NULL, 10);

	if (strcmp(mode, "deaf") == 0)
		signal(SIGTSTP, SIG_IGN);
	printf("pid=%d;\n", getpid());
	fflush(stdout);
	if (strcmp(mode, "own-group") == 0) {
		setpgid(0, 0);
		stop = SIGSTOP;
	}
	if (stop)
		raise(stop);
	if (strcmp(mode, "read") == 0)
		printf("read %c\n", getchar());
	while (access("go", F_OK) != 0)
		usleep(2000);
	return 7;
}
