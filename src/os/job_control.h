// SPDX-License-Identifier: GPL-2.0-or-later
/* Job control. The shell sees only us, so we stop when the program does, and go on with it. */
#pragma once

#include "util/base.h"

/* The signal that has stopped the process, or 0 if it is not stopped. It need not be our child. */
int stop_signal_of(pid_t pid);
/*
 * Stops us with `signal` until somebody continues us, or the program is no longer stopped. Returns
 * the id of the process that sends us SIGCONT in the second case.
 */
pid_t stop_along_with(pid_t program, int signal);
