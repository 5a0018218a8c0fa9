// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts each thread's life into spans in which it ran, slept or waited for a CPU. */
#pragma once

#include "analyze/sleep/states.h"

/* The recording must be sorted. */
void each_span(const struct recording *recording, struct span_listener *listener);
