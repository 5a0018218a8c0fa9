// SPDX-License-Identifier: GPL-2.0-or-later
/* One interval of `top` as JSON. */
#pragma once

#include "report/look.h"

/* Prints one line. */
void print_look_json(FILE *out, const struct look *look);
