// SPDX-License-Identifier: GPL-2.0-or-later
/* False sharing and a sleep, under names that are markup, escape codes and broken UTF-8. */
#include "team.h"
#include <unistd.h>

static struct {
	long counts[2];
} board __attribute__((aligned(256)));

static void *work(void *number)
{
	pthread_setname_np(pthread_self(), number ? "<script>'\"&;," : "\033[31m\xff\n");
	usleep(30000);
#line 1 "<img src=x onerror=alert(1)>\033]0;\xfe.c"
	while (RUNNING)
		INCREMENT(board.counts[(long)number]);
	return NULL;
}

int main(void)
{
	run_team(2, work);
}
