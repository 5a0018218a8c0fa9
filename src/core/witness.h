// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A signal sent to our process group has reached the program too; one sent to us alone has not.
 * Nothing in the signal tells which it was, so an idle process in the group is asked if it got one.
 */
#pragma once

#include "core/error.h"

struct witness {
	pid_t pid;
	int socket;
};

/* The witness inherits the caller's blocked signals, and can tell of those only. */
bool witness_start(struct witness *witness, struct error *error);
bool witness_saw(const struct witness *witness, int signal);
void witness_stop(struct witness *witness);
