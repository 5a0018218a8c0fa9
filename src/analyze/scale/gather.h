// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills the ledger's steps, sites and cells from the rows, and turns weights into CPU time. */
#pragma once

#include "analyze/scale/ledger.h"

void gather_run(struct ledger *ledger, struct loader *loader, struct modules *modules);
