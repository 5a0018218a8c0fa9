// SPDX-License-Identifier: GPL-2.0-or-later
/* Well-known ways in which a library shares memory on the user's behalf, and the cure for each. */
#pragma once

#include "util/base.h"

enum {
	MAX_IDIOM_PATTERNS = 8
};

struct idiom {
	const char *keyword;
	/* Patterns for fnmatch() of the library's functions. The cure applies where one `begins`.
	 */
	const char *begins[MAX_IDIOM_PATTERNS], *continues[MAX_IDIOM_PATTERNS];
	bool is_lock;
	bool only_atomics; /* the same functions also read the user's own pointer */
	const char *noun;  /* for its bytes, where the user has no name for them; may be nullptr */
	/* {names} stands for the data and {site} for the code. nullptr if the general advice is
	 * best.
	 */
	const char *advice;
};

/* nullptr if there is none. */
const struct idiom *idiom_of_function(const char *function, bool atomic, bool *begins);
