// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays accesses to one line, to tell which of them would move it between caches. */
#pragma once

#include "format/rows.h"

enum {
	/* One thread, the other, and back, twice: more than a handover of work can explain. */
	PING_PONG_TRANSFERS = 4,
	MAX_HOLDERS = 16
};

/* A thread with a valid copy of the line. */
struct holder {
	u32 tid;
	u16 cpu;
};

struct line_state {
	struct holder items[MAX_HOLDERS]; /* the last writer first */
	u8 count;
	bool written;
};

/* Returns the thread from which the access takes the line, or 0 if the line need not move. */
u32 replay_access(struct line_state *line, struct holder user, bool writes);
