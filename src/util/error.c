// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/error.h"

#include <errno.h>
void error_set(struct error *error, int code, const char *pattern, ...)
{
	AUTO_FREE char *message =
		FORMAT_ARGUMENTS(pattern); /* an argument may be the old message */

	snprintf(error->message, sizeof(error->message), "%s", message);
	error->code = code;
}

void error_set_errno(struct error *error, const char *pattern, ...)
{
	int code = errno;
	AUTO_FREE char *what = FORMAT_ARGUMENTS(pattern);

	error_set(error, code, "%s: %s", what, strerror(code));
}
