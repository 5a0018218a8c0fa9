// SPDX-License-Identifier: GPL-2.0-or-later
/* Two busy threads that share a line for as long as the file named by the argument exists. */
#include "team.h"

static struct {
	long left, right;
} crowded OWN_LINES;
static struct {
	long count OWN_LINES;
} roomy[2];
static struct {
	volatile int is_on;
} bug OWN_LINES;

static void *work(void *number)
{
	long *shared = number ? &crowded.right : &crowded.left;
	long *own = &roomy[(long)number].count;

	while (RUNNING)
		INCREMENT(*(bug.is_on ? shared : own));
	return NULL;
}

static void *follow_file(void *path)
{
	for (;;) {
		int is_there = access(path, F_OK) == 0;

		if (is_there != bug.is_on)
			bug.is_on = is_there;
		usleep(20000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t follower;

	if (argc != 2 || pthread_create(&follower, NULL, follow_file, argv[1]))
		return 2;
	run_team(2, work);
	return 0;
}
