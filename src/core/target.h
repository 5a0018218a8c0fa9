// SPDX-License-Identifier: GPL-2.0-or-later
/* The command that we run. It gets our descriptors, signal state, limits and environment. */
#pragma once

#include "core/witness.h"

#include <signal.h>
#include <sys/resource.h>

struct target {
	char *const *argv;
	pid_t pid;
	int gate;    /* a socket: our byte lets the child exec, and its errno comes back */
	int signals; /* readable when target_update() has work */
	bool ended;
	int status; /* as from wait() */
	struct rusage usage;
	struct witness witness;
	sigset_t old_mask;
	struct sigaction old_child_action;
};

/* Forks, and holds the child before its exec so that events can be attached. */
bool target_prepare(struct target *target, char *const *argv, struct error *error);
/* Lets the child exec. On failure error->code is the errno of the exec. */
bool target_release(struct target *target, struct error *error);
/* Passes on signals meant for the program and notes its end. Never blocks. */
void target_update(struct target *target);
/* Also discards a child that was never released. */
void target_close(struct target *target);

/* 127 or 126, for a target_release() that failed. */
int target_failure_status(const struct error *error);
/* Returns the program's exit status, or dies of the signal that killed it. */
int target_pass_on_status(int status);
