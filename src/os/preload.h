// SPDX-License-Identifier: GPL-2.0-or-later
/* Has the programs that we start load one of our libraries. */
#pragma once

#include "util/error.h"

/*
 * Puts the library first in our LD_PRELOAD, by a path that stays valid when we are gone. The
 * library must include "core/preloaded.h".
 */
bool preload_library(const char *file_name, struct error *error);
