// SPDX-License-Identifier: GPL-2.0-or-later
/* Where in the user's own source something was done. */
#pragma once

#include "analyze/report.h"

/* The access's return addresses, the innermost first. Returns how many. */
size_t find_callers(const struct report *report, const struct access *access,
		    struct code_address *callers, size_t limit);
/* glibc's internal aliases, such as __GI___lll_lock_wait, less their prefixes. */
const char *public_name(const char *function);
struct location locate_access(struct report *report, const struct access *access);
struct location locate_allocation(struct report *report, const struct allocation *allocation);
struct first_touch find_first_touch(struct report *report, const struct access *access);
/* Appends the access's own function and those above it, inlined ones included. */
void name_call_chain(struct report *report, const struct access *access, location_vec *chain);
