// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts system calls by what a thread that sleeps in them waits for. */
#pragma once

#include "format/rows.h"

/* `number` is this machine's, or -1 for a thread that is in no call. */
enum sleep_call classify_call(i64 number);
