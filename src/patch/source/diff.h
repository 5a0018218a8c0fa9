// SPDX-License-Identifier: GPL-2.0-or-later
/* Edits as a unified diff, for `patch -p1` and `git apply`. */
#pragma once

#include "patch/source/edits.h"

/* The nearest folder that holds both `here` and all the edited files. The caller frees it. */
char *diff_folder(const edit_vec *edits, const char *here);
/* Paths are relative to the folder. */
void print_diff(FILE *out, const edit_vec *edits, const char *folder);
