// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells the user's own code from what came with the system or the language. */
#pragma once

#include "format/rows.h"

/* Whether the file is a shared library that the system installed. */
bool is_system_library(const char *path);
/* Whether it is the C or C++ library, wherever that lies. `mapping` may be nullptr. */
bool mapping_is_runtime(const struct mapping *mapping);
/* Whether it is a system library, or a language's runtime or interpreter wherever that lies. */
bool is_library_module(const char *path);
/* Whether a Go function or type, such as "bytes.Buffer", belongs to the standard library. */
bool is_in_go_library(const char *name);
/* Whether a source file is a system header, or part of a language's own library. */
bool is_library_source(const char *file);
/* Stands for a function without a name, as in "[libc.so.6]". `mapping` may be nullptr. */
char *module_label(const struct mapping *mapping);
