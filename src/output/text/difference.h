// SPDX-License-Identifier: GPL-2.0-or-later
/* The difference between two recordings as text. */
#pragma once

#include "output/text/terminal.h"
#include "report/difference.h"

void print_difference(const struct terminal *terminal, const struct difference *difference);
