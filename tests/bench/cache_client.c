// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads a memcached on loopback: `cache_client PORT` prints how many requests it answered within
 * RUN_MS milliseconds. Each connection keeps one batch of a store and some reads in flight.
 */
#include "../programs/team.h"

#include <netinet/in.h>
#include <stdio.h>

enum {
	CONNECTIONS = 4,
	READS = 9,
	KEYS = 1000
};

static uint16_t port;
static long answered;

static int connect_to_server(void)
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

static void *ask(void *number)
{
	int server = connect_to_server();
	uint64_t random = (long)number;
	long requests = 0;

	for (; RUNNING; requests += 1 + READS) {
		send_batch(server, &random);
		await_answer(server);
	}
	__atomic_fetch_add(&answered, requests, __ATOMIC_RELAXED);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	port = strtoul(argv[1], NULL, 10);
	run_team(CONNECTIONS, ask);
	printf("%ld\n", answered);
	return 0;
}
