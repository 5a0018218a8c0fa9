// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums the sleeps for each lock. */
#pragma once

#include "report/sleep_report.h"

/* Fills `locks` from `sleeps`. */
void sum_locks(struct sleep_report *report);
