// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The parts of ptrace that differ between architectures, in each one's ptrace.c. All of them take a
 * thread that we have stopped.
 */
#pragma once

#include "tracer/tracer.h"

#include <signal.h>

struct trap_slot {
	u64 address;
	int trap; /* its index in the probe */
	u8 origin;
	u8 hits_left; /* 0 turns the slot off */
	bool writes_only;
};

/* A system call that the thread is returning from. */
struct system_call {
	long number;
	u64 arguments[6];
	i64 result;
	bool first_argument_lost; /* so it cannot be repeated */
};

struct ptrace_host {
	/* Sets all TRAPS_PER_THREAD slots. */
	bool (*set_traps)(pid_t tid, const struct trap_slot *slots);
	/* The slot behind a SIGTRAP with code TRAP_HWBKPT, or -1. */
	int (*slot_hit)(pid_t tid, const siginfo_t *info, const struct trap_slot *slots);
	/* False if the thread was not stopped on its way out of a call. */
	bool (*read_call)(pid_t pid, pid_t tid, struct system_call *call);
	/* Has the thread make the call again, with these arguments. */
	void (*repeat_call)(pid_t tid, const struct system_call *call);
	/* Puts back these arguments, and has a repeated call return this, whether it `began` or
	 * not. */
	void (*finish_call)(pid_t tid, const struct system_call *call, bool began);
	/* At a call's entry, has the thread make another; at that one's exit, the first after all.
	 */
	void (*replace_call)(pid_t tid, long number);
	void (*redo_call)(pid_t tid, const struct system_call *call, u64 return_address);
	void (*set_ip)(pid_t tid, u64 ip);
	/* A repeat is dropped by the kernel itself if a signal handler runs first. */
	bool repeat_yields_to_handlers;
	/* Told of threads found asleep, which are not stopped. May be nullptr. */
	void (*note_sleeper)(pid_t pid, pid_t tid);
	/* False while stopping the thread could interrupt a call that cannot be repeated. May be
	 * nullptr. */
	bool (*may_stop)(pid_t pid, pid_t tid);
};

/* Each has no functions unless it is the host's. */
extern const struct ptrace_host ptrace_host_x86_64, ptrace_host_arm64;

static inline const struct ptrace_host *ptrace_host_for(const struct arch *arch)
{
	return arch == &arch_arm64 ? &ptrace_host_arm64 : &ptrace_host_x86_64;
}
