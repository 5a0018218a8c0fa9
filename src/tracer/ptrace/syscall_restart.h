// SPDX-License-Identifier: GPL-2.0-or-later
/* Stopping a thread disturbs the system call that it is in. This undoes that. */
#pragma once

#include "tracer/ptrace/host.h"

/* Has the thread repeat a call that failed with EINTR because of us. `signal` is on its way in, or
 * 0. */
void restart_interrupted_call(const struct ptrace_host *host, pid_t pid, pid_t tid,
			      const struct system_call *call, int signal);
/*
 * A long transfer that would have blocked returns early, with part of its work done. If this is
 * one, gives the call that would do the rest.
 */
bool find_rest_of_transfer(pid_t pid, pid_t tid, const struct system_call *call,
			   struct system_call *rest);
/* Whether a thread may stay armed through the call: we can interrupt it without harm. */
bool call_is_harmless(long number);
/* Whether the kernel resumes the call, unnoticed, if a signal without a handler wakes it. */
bool call_survives_wake_up(long number);
