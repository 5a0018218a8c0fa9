// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads perf.data, in its file and pipe forms, compressed or not. */
#pragma once

#include "format/rows.h"
#include "input/input.h"

bool is_perf_data(struct input *input);
/* A file that was cut short, or is damaged from some point on, adds the fact "partial". */
bool read_perf_data(struct input *input, struct sink *sink, struct error *error);
