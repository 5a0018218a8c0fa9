// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

/* A C++ or Rust symbol as the source spells it, without parameters. The caller frees it. */
char *demangle(const char *symbol);
