// SPDX-License-Identifier: GPL-2.0-or-later
/* What the busiest threads did in each step. */
#pragma once

#include "analyze/scale/ledger.h"

void draw_timeline(struct ledger *ledger);
