// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A signal sent to our process group has reached the program too; one sent to us alone has not.
 * Nothing in the signal tells which it was, so an idle process in the group is asked if it got one.
 */
#pragma once

#include "util/error.h"

struct signal_origin {
	pid_t pid;
	int socket;
};

bool signal_origin_start(struct signal_origin *origin, struct error *error);
bool signal_was_sent_to_group(const struct signal_origin *origin, int signal);
/* For a witness that has died and been reaped. */
void signal_origin_forget(struct signal_origin *origin);
void signal_origin_stop(struct signal_origin *origin);
