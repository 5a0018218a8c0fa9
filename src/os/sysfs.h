// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small files of /sys and /proc. Paths that describe the machine start with a root prefix, "" for
 * the real one, so that a folder can stand for a machine in tests.
 */
#pragma once

#include "util/vec.h"

enum {
	MAX_CPUS = 1 << 14
};

/* The contents without trailing white space, or nullptr. The caller frees them. */
char *sysfs_read(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* The number that a file starts with. */
long sysfs_number(long fallback, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Appends the decimal numbers that the text starts with, which white space separates. */
void parse_numbers(const char *text, u32_vec *numbers);
/* Appends the members of a list such as "0-3,8". False if it is malformed or nullptr. */
bool parse_cpu_list(const char *text, u32_vec *members);
