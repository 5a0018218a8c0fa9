// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts lines by the instructions that use them, in whichever process. */
#pragma once

#include "analyze/verdict/contention.h"

typedef VEC(line_refs) line_lists;

/* Each list keeps the order of `lines`. The caller frees the lists. */
void group_by_code(const struct profile *profile, const line_refs *lines, line_lists *lists);
