// SPDX-License-Identifier: GPL-2.0-or-later
/* The time that the program lost to memc2c itself, which must not be blamed on the program. */
#pragma once

#include "analyze/scale/ledger.h"

/* Takes it off each step's idle time, and sets the result's wall time without it. */
void take_off_disturbance(struct ledger *ledger, double idle[MAX_STEPS]);
