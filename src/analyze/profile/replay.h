// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a recording's tasks and mappings forward in time. */
#pragma once

#include "format/recording.h"
#include "os/address_spaces.h"

struct replay {
	const struct recording *recording;
	struct spaces spaces;
	size_t next_task, next_mapping;
	u64 next_time; /* of the earliest row not yet applied */
};

/* Puts the tables that have times in that order. Rows with equal times keep theirs. */
void recording_sort(struct recording *recording);
void replay_advance(struct replay *replay, u64 time);

/* The process as it was at `time`, which must not decrease from call to call. */
static inline const struct process *replay_process(struct replay *replay, u64 time, u32 pid)
{
	if (time >= replay->next_time)
		replay_advance(replay, time);
	return spaces_process(&replay->spaces, pid);
}

void replay_free(struct replay *replay);
