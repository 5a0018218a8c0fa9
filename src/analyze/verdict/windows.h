// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the stretches of a line's accesses that are replayed to tell false sharing from true. */
#pragma once

#include "analyze/verdict/contention.h"
#include "analyze/verdict/fields.h"

enum {
	MAX_WINDOWS = 32
};

/* Gives from 1 to MAX_WINDOWS of them. */
void find_windows(const struct judged_line *judged, window_vec *windows);
