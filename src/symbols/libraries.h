// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the user's own code from what came with the system or the language. */
#pragma once

#include "format/rows.h"

/* Whether the file is a shared library that the system installed. */
bool is_system_library(const char *path);
/* Whether it is the C or C++ library, wherever that lies. `mapping` may be NULL. */
bool mapping_is_runtime(const struct mapping *mapping);
/* Whether a source file is a system header, or part of a language's own library. */
bool is_library_source(const char *file);
