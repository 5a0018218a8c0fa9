// SPDX-License-Identifier: GPL-2.0-or-later
/* What is read from a stopped thread, and passed on to the collector. */
#pragma once

#include "tracer/ptrace/tracees.h"

/* Returns the address of the instruction at which the thread stopped. */
u64 report_stop(struct tracees *tracees, const struct tracee *tracee, int trap, u64 period,
		size_t stack_size);
void report_notice(struct tracees *tracees, const struct tracee *tracee, enum notice_type type,
		   u64 value);
/* It is exact while the thread is stopped. 0 if the kernel does not keep it. */
u64 time_on_cpu(const struct tracee *tracee);
/* Each stop costs the thread CPU time, so the sum of its runs would not show a pause. */
void note_run(struct tracee *tracee);
