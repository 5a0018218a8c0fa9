// SPDX-License-Identifier: GPL-2.0-or-later
/* Beside hundreds of busy threads, one thread's fair share of the CPUs is too little to record
 * with. */
#pragma once

#include "util/base.h"

/*
 * If the machine is that crowded, raises our priority. Without the privilege for that, it goes on
 * in a child with a session of its own, which the scheduler counts as one of a few groups. Then it
 * returns true in the parent, once the child has ended, with the child's wait status.
 *
 * A program that we started afterwards would inherit either change.
 */
bool escape_crowd(int *status);
