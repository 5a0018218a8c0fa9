// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises locks by the names of their types and functions. */
#pragma once

#include "util/base.h"

enum lock_role {
	LOCK_UNKNOWN, /* the code has no name */
	LOCK_UNRELATED,
	LOCK_TAKING, /* or any other work of a lock's own code */
	LOCK_RELEASING,
};

enum lock_role lock_role_of_function(const char *function);
/* Whether a function of the C or C++ library waits on what its first argument points to. */
bool takes_lock_first(const char *function);
/* For a type wherever it is declared. The name may be nullptr. */
bool is_lock_name(const char *name);
/* For a type of a library: these names are too common to mean a lock in the user's own code. */
bool is_library_lock_name(const char *name);
