// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The threads that the helper is attached to. It attaches for one sample or one probe and then lets
 * go, so that nearly all of the time the program is not traced at all.
 */
#pragma once

#include "inject/sampler/channel.h"
#include "tracer/ptrace/host.h"
#include "tracer/ptrace/protocol.h"
#include "util/hashmap.h"

enum tracee_state {
	TRACEE_SAMPLING,  /* asked to stop */
	TRACEE_ARMING,	  /* likewise */
	TRACEE_UNPARKING, /* about to leave the sampling library, and stop itself */
	TRACEE_READY,	  /* stopped and armed, until the probe's other threads are too */
	TRACEE_ARMED,
	TRACEE_STEPPING,   /* over an access that trapped before it happened */
	TRACEE_LEAVING,	   /* to be let go at its next stop */
	TRACEE_POSTPONING, /* in a stand-in for the system call that it will make once it is let go
			    */
	TRACEE_COMPLETING, /* doing the rest of a transfer that we cut short */
};

struct tracee {
	u32 key; /* tid */
	u32 pid;
	enum tracee_state state;
	u16 cpu; /* where it ran before we disturbed it */
	u64 period;
	struct trap_slot slots[TRAPS_PER_THREAD];
	u64 signal_mask;
	u64 time_on_cpu;  /* when it was armed */
	u64 time_at_stop; /* the same at its last stop */
	u64 longest_run;  /* between two stops, since its last hit */
	bool traps_set, mask_changed;
	u8 calls;		 /* made while armed */
	struct system_call call; /* the one postponed, or cut short */
	u64 call_ip;		 /* where the postponed call returns to */
	struct safety_net *net;	 /* if the thread has the sampling library */
};

struct tracees {
	const struct arch *arch;
	const struct ptrace_host *host;
	struct outbox *outbox;
	HASHMAP(struct tracee) threads;
	size_t sample_stack_size;
	u64 tick;	 /* the time that a signal of the sampling library stands for */
	pid_t own_child; /* whose exit is not ours to collect, or 0 */
	u32 probe;
	bool closing;
};

/* These return 0, or the errno value with which attaching failed. */
int tracees_attach_for_sample(struct tracees *tracees, u32 pid, u32 tid, u16 cpu, u64 period);
int tracees_attach_for_probe(struct tracees *tracees, const struct trap *traps, size_t first,
			     size_t end, u16 cpu);
/* The same for a thread that is parked in the sampling library, and need not be interrupted. */
int tracees_attach_parked(struct tracees *tracees, const struct trap *traps, size_t first,
			  size_t end, struct seat *seat);
/* Takes what wait() said of a thread. */
void tracees_handle(struct tracees *tracees, pid_t tid, int status);
size_t tracees_count(const struct tracees *tracees, enum tracee_state state);
/* Lets the armed threads run, all at once. */
void tracees_start_probe(struct tracees *tracees);
void tracees_end_probe(struct tracees *tracees);
/* Starts letting go of every thread. */
void tracees_close(struct tracees *tracees);
/* Whether a thread would come to harm if we exited now. */
bool tracees_need_tracer(const struct tracees *tracees);
