// SPDX-License-Identifier: GPL-2.0-or-later
#include "os/latency.h"

#include "util/clock.h"

#include <sched.h>
#include <sys/syscall.h>

static void set_time_slice(u64 slice)
{
	struct {
		u32 size, policy;
		u64 flags;
		i32 nice;
		u32 priority;
		u64 runtime, deadline, period;
	} attributes;

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) == 0 &&
	    attributes.policy == SCHED_OTHER) {
		attributes.runtime = slice;
		syscall(SYS_sched_setattr, 0, &attributes, 0);
	}
}

void ask_for_low_latency(void)
{
	set_time_slice(100 * MICROSECOND);
}

void ask_for_usual_latency(void)
{
	set_time_slice(0);
}
