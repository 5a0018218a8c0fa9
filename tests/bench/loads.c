// SPDX-License-Identifier: GPL-2.0-or-later
/* Uncontended threads on two CPUs, with a fixed amount of work: `loads NAME UNITS`, at about 1 ms a
 * unit. */
#include "../programs/team.h"

#include <netinet/in.h>

static long units;
static int sockets[2];
static int pipes[4][2];

static void *arithmetic(void *number)
{
	return (void *)churn((long)number, units * 1000000);
}

/* Hot lines, so that the collector has something to probe. */
static void *counters(void *number)
{
	static struct {
		long value[4] OWN_LINES;
	} own[2];

	for (long i = 0; i < units * 250000; i++)
		INCREMENT(own[(long)number].value[i % 4]);
	return NULL;
}

static long nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/*
 * Counts until it has had enough undisturbed time. So it is slowed by whatever interrupts it, but
 * not by the machine's changes of speed.
 */
static void *paced(void *number)
{
	static struct {
		long value OWN_LINES;
	} own[2];
	const long interruption = 1000;

	for (long left = units * 1000000, last = nanoseconds(); left > 0;) {
		for (int i = 0; i < 10; i++)
			INCREMENT(own[(long)number].value);

		long time = nanoseconds();

		if (time - last < interruption)
			left -= time - last;
		last = time;
	}
	return NULL;
}

/* A pair on each CPU. Left to itself, the scheduler varies more between runs than recording costs.
 */
static void *ping_pong(void *number)
{
	long own = (long)number, serves = own % 2 == 0;
	char ball = 0;

	stay_on_cpu(own / 2);
	for (long i = 0; i < units * 250; i++)
		if ((serves && write(pipes[own ^ 1][1], &ball, 1) != 1) ||
		    read(pipes[own][0], &ball, 1) != 1 ||
		    (!serves && write(pipes[own ^ 1][1], &ball, 1) != 1))
			abort();
	return NULL;
}

static void connect_sockets(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	sockets[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size) ||
	    connect(sockets[0], (void *)&address, size))
		abort();
	sockets[1] = accept(listener, NULL, NULL);
}

/* A client and a server over TCP, on a CPU each. */
static void *echo(void *number)
{
	long own = (long)number;
	char message[64] = "";

	stay_on_cpu(own);
	for (long i = 0; i < units * 50; i++)
		if ((own == 0 && write(sockets[own], message, sizeof(message)) < 0) ||
		    read(sockets[own], message, sizeof(message)) <= 0 ||
		    (own == 1 && write(sockets[own], message, sizeof(message)) < 0))
			abort();
	return NULL;
}

static void *task(void *number)
{
	return (void *)churn((long)number, 1000000);
}

static void *spawn(void *number)
{
	pthread_t thread;

	for (long i = 0; i < units && !pthread_create(&thread, NULL, task, number); i++)
		pthread_join(thread, NULL);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "arithmetic", arithmetic, 2, NULL },
		{ "counters", counters, 2, NULL },
		{ "ping-pong", ping_pong, 4, NULL },
		{ "echo", echo, 2, connect_sockets },
		{ "spawn", spawn, 2, NULL },
		{ "paced", paced, 2, NULL },
		{ 0 },
	};

	if (argc != 3 || pipe(pipes[0]) || pipe(pipes[1]) || pipe(pipes[2]) || pipe(pipes[3]))
		return 2;
	units = strtol(argv[2], NULL, 10);
	setenv("RUN_MS", "0", 1);
	return play(scenes, argv);
}
