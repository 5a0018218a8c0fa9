// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads on one core while the rows are used on another. */
#pragma once

#include "format/rows.h"
#include "input/input.h"

/* As read_recording(), with the reading on a thread of its own. The sink is called on ours. */
bool read_in_parallel(struct input *input, struct sink *sink, struct error *error);
