// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The memory that memc2c shares with every process that loaded the sampling library. Samples go
 * one way, and requests to hold still for a probe go the other. Either side may die at any moment,
 * so nobody ever waits for a lock here.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* The si_code of a watchpoint or breakpoint: TRAP_HWBKPT, which older headers lack. */
#define HARDWARE_TRAP_CODE 4

#define SAMPLER_FILE "memc2c-sampler.so"
/*
 * Holds "FILTERS/proc/PID/fd/N:NAME": how many seccomp filters memc2c itself runs under, where to
 * open the channel, and the name of that memory file.
 */
#define CHANNEL_VARIABLE "MEMC2C_CHANNEL"

enum {
	/*
	 * glibc keeps this signal for itself, to change the user id of all threads. Its functions
	 * refuse to block it, wait for it or handle it, so the program cannot get in our way.
	 */
	TICK_SIGNAL = 33,
	CHANNEL_SEATS = 12,
	MESSAGE_NAME_SIZE = 16,
	MESSAGE_REGISTERS = 32,
};

enum message_state {
	MESSAGE_FREE,
	MESSAGE_WRITING,
	MESSAGE_READY
};

enum message_type {
	MESSAGE_SAMPLE,
	MESSAGE_THREAD_EXIT,
	MESSAGE_UNOBSERVED, /* the process will send nothing more, for `reason` */
};

enum unobserved_reason {
	REASON_UNKNOWN,
	REASON_SECCOMP,
	REASON_DEBUGGER,
	REASON_SIGNAL_TAKEN,
	REASON_NO_TIMER,
	REASON_COUNT
};

/* Followed by room for `channel.stack_size` bytes of stack. */
struct message {
	_Atomic uint32_t state;
	uint32_t type, reason;
	uint32_t pid, tid, cpu;
	uint32_t ticks; /* that the sample stands for */
	uint32_t stack_size;
	uint64_t time;
	uint64_t process_start; /* new after each fork and exec */
	uint64_t thread_start;
	char name[MESSAGE_NAME_SIZE];
	uint64_t ip;
	uint64_t registers[MESSAGE_REGISTERS]; /* by DWARF number */
};

/*
 * How a thread comes to be probed. memc2c marks a seat WANTED. At its next tick the thread marks it
 * PARKED and sleeps. memc2c marks it CLAIMED, attaches, and marks it ATTACHED. The thread then
 * signals itself, which stops it at the very instruction that the tick interrupted.
 */
enum seat_state {
	SEAT_EMPTY,
	SEAT_WANTED,
	SEAT_PARKED,
	SEAT_CLAIMED,
	SEAT_ATTACHED,
	SEAT_STATES = 8
};

/*
 * What a thread needs in order to carry on if its tracer is killed. The tracer swaps a system call
 * for getpid() while it lets go, and has that call return to `landing`, which traps.
 */
struct safety_net {
	uint64_t landing;
	uint64_t ip, number, first_argument; /* of the call that was swapped */
	_Atomic uint32_t armed;		     /* the thread's debug registers may be set */
};

struct seat {
	_Atomic uint32_t word; /* seat_word() */
	uint32_t cpu;
	struct safety_net net;
};

struct channel {
	/* Set by memc2c before the program starts. */
	uint32_t message_count, message_size, stack_size;
	uint32_t tick; /* nanoseconds */
	/* Changed by memc2c. */
	_Atomic uint32_t ticks_per_sample; /* 0 while sampling is off */
	_Atomic uint32_t probing, closed;
	/* Changed by the program. memc2c sleeps on the last two. */
	_Atomic uint64_t next_message, lost_messages;
	_Atomic uint32_t parkings, new_processes;
	struct seat seats[CHANNEL_SEATS];
	alignas(uint64_t) char messages[];
};

/* With the thread's id in it, a word cannot be mistaken for that of the seat's next occupant. */
static inline uint32_t seat_word(uint32_t tid, enum seat_state state)
{
	return tid * SEAT_STATES + state;
}

static inline _Bool seat_change(struct seat *seat, uint32_t tid, enum seat_state from,
				enum seat_state to)
{
	uint32_t expected = seat_word(tid, from);

	return atomic_compare_exchange_strong(&seat->word, &expected, seat_word(tid, to));
}

/* The clock of the timer ticks that found a thread, or a process, running its own code. */
static inline int user_time_clock(uint32_t id, _Bool of_thread)
{
	/* The kernel's encoding: see CPUCLOCK_VIRT in include/linux/posix-timers.h. */
	const uint32_t user_time = 1, per_thread = 4;

	return (int)(~id << 3 | user_time | (of_thread ? per_thread : 0));
}
