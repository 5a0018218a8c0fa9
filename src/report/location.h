// SPDX-License-Identifier: GPL-2.0-or-later
/* A place in the program's code. */
#pragma once

#include "format/rows.h"
#include "util/vec.h"

struct location {
	const char *function, *file; /* the user's own code where that is known; else empty */
	const char *via; /* the library function, called from there, that made the access */
	const char *module;
	u64 offset; /* of the instruction in the module's file */
	u32 line;
	enum language language;
	bool in_library; /* the function is not the user's own */
};

typedef VEC(struct location) location_vec;

/* Who took the first fault on a page. `tid` is 0 unless page faults were sampled. */
struct first_touch {
	u32 tid;
	struct location where;
};

bool is_generated_code(const struct location *where);
/*
 * The same source line, or function; without either, the same instruction. Both must be of one
 * report, since strings are compared by their addresses.
 */
bool same_location(const struct location *a, const struct location *b);
/* What heap objects from here are named after: "worker_new, app.c:12". The caller frees it. */
char *site_name(const struct location *where);
