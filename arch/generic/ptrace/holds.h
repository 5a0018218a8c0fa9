// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The threads that the helper is attached to. It attaches for one sample or one probe and then lets
 * go, so that nearly all of the time the program is not traced at all.
 */
#pragma once

#include "core/table.h"
#include "generic/ptrace/host.h"
#include "generic/ptrace/protocol.h"

enum hold_state {
	HOLD_SAMPLING, /* asked to stop */
	HOLD_ARMING,   /* likewise */
	HOLD_READY,    /* stopped and armed, until the probe's other threads are too */
	HOLD_ARMED,
	HOLD_STEPPING,	 /* over an access that trapped before it happened */
	HOLD_LEAVING,	 /* to be let go at its next stop */
	HOLD_POSTPONING, /* in a stand-in for the system call that it will make once it is let go */
	HOLD_COMPLETING, /* doing the rest of a transfer that we cut short */
};

struct hold {
	u32 key; /* tid */
	u32 pid;
	enum hold_state state;
	u16 cpu; /* where it ran before we disturbed it */
	u64 period;
	struct trap_slot slots[TRAPS_PER_THREAD];
	u64 signal_mask;
	bool traps_set, mask_changed;
	u8 calls;		 /* made while armed */
	struct system_call call; /* the one postponed, or cut short */
};

struct holds {
	const struct arch *arch;
	const struct ptrace_host *host;
	struct outbox *outbox;
	TABLE(struct hold) threads;
	size_t sample_stack_size;
	u32 probe;
	bool closing;
};

/* These return 0, or the errno value with which attaching failed. */
int hold_for_sample(struct holds *holds, u32 pid, u32 tid, u16 cpu, u64 period);
int hold_for_probe(struct holds *holds, const struct trap *traps, size_t first, size_t end,
		   u16 cpu);
/* Takes what wait() said of a thread. */
void holds_handle(struct holds *holds, pid_t tid, int status);
size_t holds_count(const struct holds *holds, enum hold_state state);
/* Lets the armed threads run, all at once. */
void holds_start_probe(struct holds *holds);
void holds_end_probe(struct holds *holds);
/* Starts letting go of every thread. */
void holds_close(struct holds *holds);
/* Whether a thread would come to harm if we exited now. */
bool holds_need_us(const struct holds *holds);
