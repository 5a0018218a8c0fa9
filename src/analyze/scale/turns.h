// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds code that several threads run, yet one at a time. That shows a lock's cost where its
 * sleeps do not: they may be too brief to be seen, and a goroutine waits without a thread.
 */
#pragma once

#include "analyze/scale/ledger.h"

/* Sets `is_shared_out` and `guard` of every function, once the locks are known. */
void find_turn_taking(struct ledger *ledger);
