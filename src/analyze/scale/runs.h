// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares the runs of `memc2c scale`, and decides whether the one on one CPU is a fair measure. */
#pragma once

#include "format/rows.h"

struct ledger;

/* Sets the result's runs and basis, and the ledger's baseline. The wall time must be known. */
void compare_runs(struct ledger *ledger);
/* Of the runs with so many CPUs, the one of median speed. nullptr if there is none. */
const struct run_row *median_run(const struct run_row *runs, size_t count, u32 cpus);
