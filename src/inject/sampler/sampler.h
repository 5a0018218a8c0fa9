// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The library that samples a program from inside, where perf events are denied.
 *
 * Each thread has a timer on the clock of its own user time. The kernel advances that clock only
 * when its periodic tick interrupts the thread's own code, so the signal never meets a system call.
 *
 * The library has no thread-local data and never calls malloc(), either of which would move the
 * program's heap objects and so change which of them share a line.
 */
#pragma once

#include "machine.h"

#include <time.h>

struct sampled_thread {
	_Atomic bool in_use;
	_Atomic bool has_timer;
	bool was_sampled;
	int timer;
	uint32_t tid;
	uint32_t ticks; /* since its last sample */
	uint64_t start_time;
	void *signal_stack; /* stays for the next thread that takes this entry */
	/* What the program asked the new thread to run. */
	union {
		void *(*posix_routine)(void *);
		int (*c11_routine)(void *);
	};
	void *argument;
};

/* In process.c. */

/* nullptr if this process never opened it. */
extern struct channel *channel;

/* Opens the channel and starts the first thread's timer, unless that has been tried. */
void process_start(void);
bool process_is_sampled(void);
/* False if the process is not sampled. Otherwise process_stop() waits for process_end_work(). */
bool process_begin_work(void);
void process_end_work(void);
/* Deletes all timers, after which the library makes no system call of its own. */
void process_stop(enum unobserved_reason reason);
/* A message with its header filled in, or nullptr if the channel is full. */
struct message *message_begin(enum message_type type, const struct sampled_thread *thread);
void message_send(struct message *message);

/* In threads.c. */

bool threads_init(void);
/* An entry for a thread that is about to start, or nullptr if there is no room. */
struct sampled_thread *thread_reserve(void);
void thread_release(struct sampled_thread *thread);
/* Starts sampling the calling thread. */
void thread_begin(struct sampled_thread *thread);
void thread_stop_timer(struct sampled_thread *thread);
void threads_stop_timers(void);
/* In the child of a fork, which has no timers and only one thread. */
void threads_restart_after_fork(void);
/* Tells memc2c that the calling thread is ending. */
void thread_announce_exit(void);
/* The entry that a signal's value points to, or nullptr if it is not one. */
struct sampled_thread *thread_of_signal(const siginfo_t *info);

/* In ticks.c. */

/* `handled` has a bit for each signal that the program has a handler for. */
void ticks_init(uint64_t handled);
/* glibc installs its own handler when the first thread starts. This puts ours back in front. */
void ticks_keep_handler(void);
/* To be called after the program has changed what a signal does. */
void ticks_note_action(int number);

/* In probes.c. */

/* Takes part in a probe if memc2c wants this thread, and otherwise tidies up after the last one. */
void probes_at_tick(uint32_t tid);

/* In rescue.c. */

/* False if the program's use of SIGTRAP leaves no way to survive the tracer's death. */
bool rescue_prepare(void);
/* Gives SIGTRAP back to the program, unless a probe is in progress. */
void rescue_stand_down(void);
/* Turns off the calling thread's debug registers, which a killed tracer has left on. */
void rescue_thread(uint32_t tid);

static inline struct seat *seat_of(uint32_t tid)
{
	for (int i = 0; i < CHANNEL_SEATS; i++)
		if (channel->seats[i].word / SEAT_STATES == tid)
			return &channel->seats[i];
	return nullptr;
}

static inline uint64_t current_time(void)
{
	struct timespec time = {};

	SYSCALL(clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}
