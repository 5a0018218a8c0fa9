// SPDX-License-Identifier: GPL-2.0-or-later
/* Which sites, and which findings, have to do with the same lock. */
#pragma once

#include "analyze/scale/ledger.h"

/* The lock that a site waits for, which is added if it is new. */
struct lock *lock_awaited_at(struct ledger *ledger, u32 site);
/* Sets the `lock` of every site that waits for one, or runs inside a call that takes one. */
void find_locks(struct ledger *ledger);
/* The lock whose own traffic the finding's true sharing is, or NO_INDEX. */
u32 lock_of_finding(struct ledger *ledger, u32 finding);
/* Whether the site runs in or under a function that takes the lock. */
bool site_may_hold(const struct ledger *ledger, const struct site *site, const struct lock *lock);
/* Of the locks that the site may hold, the one that was most waited for; or NO_INDEX. */
u32 lock_held_at(const struct ledger *ledger, const struct site *site);
