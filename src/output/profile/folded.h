// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacks as the lines of text that flame graph tools read. */
#pragma once

#include "output/profile/stacks.h"

/* "thread;outer;inner;data weight", in microseconds or cycles. Equal stacks are added up. */
void print_folded(FILE *out, const struct stack_profile *profile);
