// SPDX-License-Identifier: GPL-2.0-or-later
/* Putting rows in order of time. Rows with equal times keep theirs. */
#pragma once

#include "util/base.h"

/* Each row has its time as a u64 at `time_offset`. Fast when the rows come in long ordered runs. */
void sort_by_time(void *rows, size_t count, size_t row_size, size_t time_offset);
