// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps mapped files from counting as our memory. */
#pragma once

#include "util/base.h"

/* Gives back the whole pages in the range. Those of a file can be read again; others become 0. */
void pages_release(const void *start, size_t size);
