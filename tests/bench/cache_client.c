// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads two memcached servers on loopback in turn: `cache_client PORT PORT` prints how many
 * requests each answered within RUN_MS milliseconds. The turns are short, because the machine's
 * speed drifts.
 */
#include "../programs/team.h"

#include <netinet/in.h>
#include <stdio.h>

enum {
	SERVERS = 2,
	TURN_NANOSECONDS = 10000000,
	CONNECTIONS = 4, /* to each, with one batch of a store and some reads in flight */
	READS = 9,
	KEYS = 1000
};

static int connections[CONNECTIONS][SERVERS];
static long answered[SERVERS];

static int connect_to_server(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int server = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(server, (void *)&address, sizeof(address)))
		exit(1);
	return server;
}

static void send_batch(int server, uint64_t *random)
{
	char batch[512];
	int size = snprintf(batch, sizeof(batch), "set key%d 0 0 5 noreply\r\nvalue\r\nget",
			    (int)((*random >> 40) % KEYS));

	for (int i = 0; i < READS; i++) {
		*random = churn(*random, 1);
		size += snprintf(batch + size, sizeof(batch) - size, " key%d%s",
				 (int)((*random >> 40) % KEYS), i == READS - 1 ? "\r\n" : "");
	}
	if (write(server, batch, size) != size)
		exit(1);
}

static void await_answer(int server)
{
	static const char end[] = "END\r\n";
	const size_t end_size = sizeof(end) - 1;
	char answer[4096];
	size_t size = 0;

	while (size < end_size || memcmp(answer + size - end_size, end, end_size) != 0) {
		ssize_t got = read(server, answer + size, sizeof(answer) - size);

		if (got <= 0)
			exit(1);
		size += got;
	}
}

static int whose_turn(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (int)(time.tv_nsec / TURN_NANOSECONDS % SERVERS);
}

static void *ask(void *number)
{
	const int *servers = connections[(long)number];
	long requests[SERVERS] = { 0 };
	uint64_t random = (long)number;

	stay_on_cpu((long)number % 2);
	while (RUNNING) {
		int turn = whose_turn();

		send_batch(servers[turn], &random);
		await_answer(servers[turn]);
		requests[turn] += 1 + READS;
	}
	for (int i = 0; i < SERVERS; i++)
		__atomic_fetch_add(&answered[i], requests[i], __ATOMIC_RELAXED);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 1 + SERVERS)
		return 2;
	/* In order, so that both servers deal them out to their workers alike. */
	for (int i = 0; i < CONNECTIONS; i++)
		for (int server = 0; server < SERVERS; server++)
			connections[i][server] =
				connect_to_server(strtoul(argv[1 + server], NULL, 10));
	run_team(CONNECTIONS, ask);
	printf("%ld %ld\n", answered[0], answered[1]);
	return 0;
}
