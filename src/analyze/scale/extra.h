// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives the CPU time beyond the useful work to findings, locks and the kernel. */
#pragma once

#include "analyze/scale/ledger.h"

/* By comparing each function and system call with the run on one CPU. */
void measure_extra_time(struct ledger *ledger);
/* Without such a run, by what the findings are thought to cost. */
void estimate_extra_time(struct ledger *ledger);
