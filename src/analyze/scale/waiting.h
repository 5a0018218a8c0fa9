// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives idle CPUs and spinning to what the threads were waiting for, step by step. */
#pragma once

#include "analyze/scale/ledger.h"

/* Also sets the result's wall time. */
void account_for_waiting(struct ledger *ledger);
