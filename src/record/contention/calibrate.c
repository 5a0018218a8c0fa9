// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/contention/calibrate.h"

#include "os/topology.h"
#include "util/clock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
	BATCHES = 9,
	STEPS = 32, /* in a batch */
	ADDS = 256, /* likewise, so that reading the clock counts for little */
	SPINS_BETWEEN_CLOCK_READS = 4096
};

#define PATIENCE (2 * MILLISECOND)

/* Two threads count in turn: one makes the number odd, and the other even. */
struct rally {
	alignas(MAX_LINE_SIZE) _Atomic u32 count;
	alignas(MAX_LINE_SIZE) _Atomic u32 sum;
	alignas(MAX_LINE_SIZE) u64 deadline;
};

struct player {
	struct rally *rally;
	u32 parity;
	u64 batch_times[BATCHES];
	double add_time; /* 0 if it gave up */
	pthread_t thread;
};

static double typical_time(u64 batch_times[BATCHES])
{
	return (double)median(&(u64_vec){ .items = batch_times, .count = BATCHES });
}

static double time_atomic_adds(_Atomic u32 *sum)
{
	u64 batch_times[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		u64 start = now();

		for (int add = 0; add < ADDS; add++)
			atomic_fetch_add(sum, 1);
		batch_times[batch] = now() - start;
	}
	return typical_time(batch_times) / ADDS;
}

static bool await_count(const struct rally *rally, u32 count)
{
	for (u32 spins = 1; rally->count != count; spins++)
		if (spins % SPINS_BETWEEN_CLOCK_READS == 0 && now() > rally->deadline)
			return false;
	return true;
}

static void *play(void *argument)
{
	struct player *player = argument;
	u32 count = player->parity;

	for (int batch = 0; batch < BATCHES; batch++) {
		u64 start = now();

		for (int step = 0; step < STEPS; step += 2, count += 2) {
			if (!await_count(player->rally, count))
				return nullptr;
			atomic_store_explicit(&player->rally->count, count + 1,
					      memory_order_release);
		}
		player->batch_times[batch] = now() - start;
	}
	player->add_time = time_atomic_adds(&player->rally->sum);
	return nullptr;
}

static bool start_player(struct player *player, int cpu)
{
	pthread_attr_t attributes;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(one), &one);

	bool started = pthread_create(&player->thread, &attributes, play, player) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

/* The first and the last CPU are seldom two threads of one core. */
static bool find_distant_cpus(int cpus[2])
{
	cpu_set_t allowed;

	cpus[0] = cpus[1] = -1;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpus[cpus[0] >= 0] = cpu;
	return cpus[1] >= 0;
}

static void measure_contention(struct machine *machine)
{
	struct rally rally = { .deadline = now() + PATIENCE };
	struct player players[2] = { { &rally, .parity = 0 }, { &rally, .parity = 1 } };
	sigset_t all, old;
	int cpus[2], started = 0;

	if (!find_distant_cpus(cpus))
		return;
	/* A player on our own CPU would keep us from starting the other. */
	int first = cpus[0] == sched_getcpu();

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	while (started < 2 && start_player(&players[started], cpus[(first + started) % 2]))
		started++;
	pthread_sigmask(SIG_SETMASK, &old, nullptr);
	while (started)
		pthread_join(players[--started].thread, nullptr);
	if (players[0].add_time <= 0 || players[1].add_time <= 0)
		return;
	machine->transfer_time = typical_time(players[0].batch_times) / STEPS;
	/* The one that was starved finishes alone, and so shows less than the other. */
	machine->contended_atomic_time = MAX(players[0].add_time, players[1].add_time);
}

struct machine measure_machine(void)
{
	_Atomic u32 sum = 0;
	struct machine machine = { .transfer_time = USUAL_TRANSFER_TIME,
				   .atomic_time = time_atomic_adds(&sum),
				   .contended_atomic_time = USUAL_CONTENDED_ATOMIC_TIME };

	measure_contention(&machine);
	return machine;
}
