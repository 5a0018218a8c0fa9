// SPDX-License-Identifier: GPL-2.0-or-later
/* Where in the user's own source something was done. */
#pragma once

#include "analyze/findings/analysis.h"

/* The access's return addresses, the innermost first. Returns how many. */
size_t find_callers(const struct analysis *analysis, const struct access *access,
		    struct code_address *callers, size_t limit);
/* glibc's internal aliases, such as __GI___lll_lock_wait, less their prefixes. */
const char *public_name(const char *function);
struct location locate_access(struct analysis *analysis, const struct access *access);
/* Notes in the object whether a library made the access, and as part of which idiom. */
void recognize_code(struct analysis *analysis, const struct access *access, struct object *object);
struct location locate_allocation(struct analysis *analysis, const struct allocation *allocation);
struct first_touch find_first_touch(struct analysis *analysis, const struct access *access);
/* Appends the access's own function and those above it, inlined ones included. */
void name_call_chain(struct analysis *analysis, const struct access *access, location_vec *chain);
