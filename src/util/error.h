// SPDX-License-Identifier: GPL-2.0-or-later
/* A function that can fail returns false or nullptr and explains itself. Only commands print. */
#pragma once

#include "util/base.h"

struct error {
	int code; /* an errno value, or 0 */
	char message[1024];
};

void error_set(struct error *error, int code, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* Both evaluate to false. fail_errno() appends the text of errno. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)

void error_set_errno(struct error *error, const char *pattern, ...) PRINTF_LIKE(2, 3);
