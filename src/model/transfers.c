// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/transfers.h"

/* Threads that take turns on one CPU find the line in its cache. */
static bool share_a_cache(struct holder a, struct holder b)
{
	return a.tid == b.tid || (a.cpu == b.cpu && a.cpu != UNKNOWN_CPU);
}

u32 replay_access(struct line_state *line, struct holder user, bool writes)
{
	bool has_copy = false;
	u32 other = 0;

	for (size_t i = 0; i < line->count; i++) {
		if (share_a_cache(line->items[i], user))
			has_copy = true;
		else if (!other)
			other = line->items[i].tid;
	}
	if (writes) {
		line->items[0] = user;
		line->count = 1;
		line->written = true;
		return other;
	}
	if (has_copy)
		return 0;
	if (line->count < MAX_HOLDERS)
		line->count++;
	line->items[line->count - 1] = user;
	return line->written ? other : 0;
}
