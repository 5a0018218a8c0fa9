// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises the parts of a lock, by the names of the code that uses them and by its instructions.
 */
#pragma once

#include "analyze/profile/profile.h"
#include "names/names.h"

enum lock_role {
	LOCK_UNKNOWN, /* the code has no name */
	LOCK_UNRELATED,
	LOCK_TAKING, /* or any other work of a lock's own code */
	LOCK_RELEASING,
};

enum lock_role lock_role_of_function(const char *function);
enum lock_role lock_role_of_access(const struct profile *profile, struct names *names,
				   const struct access *access);
