// SPDX-License-Identifier: GPL-2.0-or-later
/* Words for the fixes that move data, in the program's own language. */
#pragma once

#include "report/fix.h"

void say_layout_fix(FILE *out, const struct fix *fix);
/* "`a`, `b` and 2 more". The caller frees it. */
char *list_parts(enum fix_kind kind, const fix_part_vec *parts, size_t limit);
