// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whoever closes the last event of a tracepoint waits about 60 ms for the kernel to unhook it. A
 * process of its own can do that waiting, after we have gone.
 */
#pragma once

#include "util/base.h"

/*
 * Starts a process that keeps the descriptors open until the returned one is closed, and then
 * ends. Returns -1 if there can be none.
 */
int start_last_closer(const int *fds, size_t count);
