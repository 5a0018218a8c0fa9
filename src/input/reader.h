// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording file, or a perf.data file as if it were one. */
#pragma once

#include "format/rows.h"
#include "input/input.h"

/*
 * Gives every intact chunk's rows to the sink. A file that was cut short adds the fact "partial",
 * and one with damage the fact "damaged_chunks".
 */
bool read_recording(struct input *input, struct sink *sink, struct error *error);
bool read_recording_file(const char *path, struct sink *sink, struct error *error);
