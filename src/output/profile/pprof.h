// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacks in pprof's format: a protocol buffer, compressed with gzip. */
#pragma once

#include "output/profile/stacks.h"

void print_pprof(FILE *out, const struct stack_profile *profile);
