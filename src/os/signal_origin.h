// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A signal sent to our process group has reached the program too; one sent to us alone has not.
 * Nothing in the signal tells which it was, so an idle process in the group is asked if it got one.
 */
#pragma once

#include "util/error.h"

struct witness {
	pid_t pid;
	int socket;
};

bool witness_start(struct witness *witness, struct error *error);
bool witness_saw(const struct witness *witness, int signal);
/* For a witness that has died and been reaped. */
void witness_forget(struct witness *witness);
void witness_stop(struct witness *witness);
