// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds code that several threads run, yet one at a time. That shows a lock's cost where its
 * sleeps do not: they may be too brief to be seen, and a goroutine waits without a thread.
 */
#pragma once

#include "analyze/scale/ledger.h"

/* The subject of the account for turns at which no lock was seen. */
#define UNSEEN_TURNS 1

/* Sets the flags and the guard of every function, once the locks are known. */
void find_turn_taking(struct ledger *ledger);
/* Who pays for the waiting while the site runs, if its code is run in turns. Else nullptr. */
struct account *account_of_turns(struct ledger *ledger, const struct site *site);
/* The same, but a lock that the site's callers take comes first. */
struct account *account_of_holder(struct ledger *ledger, const struct site *site);
