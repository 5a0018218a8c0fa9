// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How much memory rings may lock.
 *
 * The kernel allows each user kernel.perf_event_mlock_kb for each CPU, and `ulimit -l` beyond that.
 * It charges rings to a counter that io_uring and others compare with `ulimit -l` alone, so what we
 * take is missing from the user's programs.
 */
#pragma once

#include "util/base.h"

enum {
	/* What the rings of one probe take at most. The budget leaves it free. */
	PROBE_RINGS_SIZE = 512 << 10
};

/* Bytes for the CPUs' rings together. The rings of single threads may take as much again. */
size_t ring_budget(const char *root, size_t online_cpus);
/* Halves `wanted` until `count` rings fit the budget, but not below `least`. */
size_t ring_size_within(size_t budget, size_t count, size_t wanted, size_t least);
