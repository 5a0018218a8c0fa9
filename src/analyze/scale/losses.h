// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the ledger's accounts and functions into the finished values. */
#pragma once

#include "analyze/scale/ledger.h"

void list_losses(struct ledger *ledger);
void list_hot_code(struct ledger *ledger);
