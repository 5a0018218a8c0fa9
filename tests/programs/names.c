// SPDX-License-Identifier: GPL-2.0-or-later
/* False sharing in every kind of storage. With -DFIXED, each scene follows the report's advice. */
#include "team.h"

#include <sys/mman.h>
#include <sys/wait.h>

#ifdef FIXED
#define ADVISED alignas(64)
#else
#define ADVISED
#endif

struct port {
	struct {
		int packets;
		ADVISED int drops;
	} direction[2];
};

static struct port ports[3] OWN_LINES;

static void *nested(void *number)
{
	while (RUNNING)
		INCREMENT(
			*(number ? &ports[1].direction[1].drops : &ports[1].direction[1].packets));
	return NULL;
}

static volatile struct {
	unsigned char ready : 4, busy : 4;
	union {
		short code;
		long wide;
	} state;
} device OWN_LINES;

static void *bits_and_union(void *number)
{
	while (RUNNING) {
		if (number)
			device.busy++;
		else
			device.state.code++;
	}
	return NULL;
}

static ADVISED long opened __attribute__((section(".data.pair"), aligned(16)));
static ADVISED long closed __attribute__((section(".data.pair")));

static void *variables(void *number)
{
	while (RUNNING)
		INCREMENT(*(number ? &opened : &closed));
	return NULL;
}

struct session {
	long messages;
	int socket;
};

static struct session *sessions[2];

static NOINLINE struct session *session_open(void)
{
#ifdef FIXED
	struct session *session = aligned_alloc(64, 64);
#else
	struct session *session = malloc(sizeof(*session));
#endif
	session->messages = 0;
	return session;
}

static void open_sessions(void)
{
	sessions[1] = session_open();
	for (int tries = 0;
	     tries < 16 && (uintptr_t)sessions[0] / 64 != (uintptr_t)sessions[1] / 64; tries++) {
		sessions[0] = sessions[1];
		sessions[1] = session_open();
	}
}

static void *heap(void *number)
{
	struct session *session = sessions[(long)number];

	while (RUNNING)
		INCREMENT(session->messages);
	return NULL;
}

struct shard {
	char label[24];
	ADVISED pthread_mutex_t readers;
	ADVISED pthread_mutex_t writers;
};

static struct shard *shard;

static void open_shard(void)
{
	shard = memset(aligned_alloc(256, 256), 0, 256);
#ifndef FIXED
	shard = (struct shard *)((char *)shard + 48);
#endif
}

static NOINLINE void enter(struct shard *entered, long writing)
{
	if (writing) {
		pthread_mutex_lock(&entered->writers);
		pthread_mutex_unlock(&entered->writers);
	} else {
		pthread_mutex_lock(&entered->readers);
		pthread_mutex_unlock(&entered->readers);
	}
	__asm__ volatile("");
}

static void *heap_locks(void *number)
{
	while (RUNNING)
		enter(shard, (long)number);
	return NULL;
}

struct scores {
	long rounds;
	volatile int points[4];
};

static struct scores *scores;

static void open_scores(void)
{
	scores = memset(aligned_alloc(256, 256), 0, 256);
}

static NOINLINE void score(struct scores *board, long player)
{
	while (RUNNING)
		board->points[player]++;
}

static void *heap_array(void *number)
{
	score(scores, (long)number);
	return NULL;
}

struct mailbox {
	long sent, received;
};

static __thread struct mailbox mailbox OWN_LINES;
static struct mailbox *volatile published OWN_LINES;

static void *thread_local_storage(void *number)
{
	if (!number)
		published = &mailbox;
	while (!published)
		;
	for (long *other = &published->received; RUNNING;)
		INCREMENT(*(number ? other : &mailbox.sent));
	return NULL;
}

static void *own_stack(void *number)
{
	volatile struct mailbox local OWN_LINES = { 0, 0 };

	if (!number) {
		published = (struct mailbox *)&local;
		while (RUNNING)
			local.sent++;
		usleep(20000);
		published = NULL;
		return NULL;
	}
	while (!published)
		;
	for (volatile struct mailbox *other = published; RUNNING;)
		other->received++;
	return NULL;
}

static NOINLINE void deliver(struct mailbox *box, int child)
{
	for (struct timespec start, time = (clock_gettime(CLOCK_MONOTONIC, &start), start);
	     (time.tv_sec - start.tv_sec) * 1000 + (time.tv_nsec - start.tv_nsec) / 1000000 <
	     team_milliseconds();
	     clock_gettime(CLOCK_MONOTONIC, &time)) {
		for (int i = 0; child && i < 10000; i++)
			INCREMENT(box->received);
		for (int i = 0; !child && i < 10000; i++)
			INCREMENT(box->sent);
	}
}

static int across_processes(int flags)
{
	struct mailbox *box =
		mmap(NULL, sizeof(*box), PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);

	deliver(box, fork() == 0);
	wait(NULL);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "nested", nested, 2, NULL },
		{ "bits-and-union", bits_and_union, 2, NULL },
		{ "variables", variables, 2, NULL },
		{ "heap", heap, 2, open_sessions },
		{ "heap-locks", heap_locks, 2, open_shard },
		{ "heap-array", heap_array, 2, open_scores },
		{ "thread-local", thread_local_storage, 2, NULL },
		{ "own-stack", own_stack, 2, NULL },
		{ 0 },
	};

	if (argc > 1 && strstr(argv[1], "-memory"))
		return across_processes(strcmp(argv[1], "shared-memory") ? MAP_PRIVATE
									 : MAP_SHARED);
	return play(scenes, argv);
}
