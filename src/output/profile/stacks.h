// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as call stacks with weights, which is what other profilers' tools read. */
#pragma once

#include "report/report_set.h"
#include "report/sleep_report.h"

struct named_frame {
	const char *name;
	const char *file; /* may be empty */
	u32 line;
};

struct weighted_stack {
	VEC(struct named_frame)
	frames; /* the data, if it is known, and then the innermost function */
	double weight;
	const char *thread;
	u32 tid;
	const char *verdict, *finding; /* both nullptr for a sleep */
};

/* It points into the report that it was made from. */
struct stack_profile {
	const char *measure; /* "contention" or "sleep" */
	bool in_cycles;	     /* else the weights are nanoseconds */
	const char *command;
	u64 duration;
	VEC(struct weighted_stack) stacks;
	struct pool strings;
};

/* The weights of a finding's stacks add up to the best estimate of its cost. */
struct stack_profile contention_stacks(const struct report_set *set);
struct stack_profile sleep_stacks(const struct sleep_report *report);
void stack_profile_free(struct stack_profile *profile);
