// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The process that does the tracing. If memc2c dies, it disarms and lets go of every thread. It is
 * the launched program's parent, since Yama lets only ancestors attach.
 */
#pragma once

#include "os/target.h"
#include "tracer/tracer.h"

struct helper_setup {
	const struct scope *scope;
	const struct arch *arch;
	size_t sample_stack_size;
	int requests, notices; /* the helper's ends */
};

/* A `supervisor` as in target.h, given a helper_setup. `child` is 0 if nothing was launched. */
void helper_run(void *setup, pid_t child, struct program_end *end);
/* 0 if this process may trace a child of its own, else an errno value. */
int ptrace_try(const struct arch *arch, u64 *trap_cost);
