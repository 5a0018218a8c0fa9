// SPDX-License-Identifier: GPL-2.0-or-later
/* What an access does to a lock, by the names of the code that made it. */
#pragma once

#include "analyze/profile/profile.h"
#include "names/names.h"
#include "symbols/lock_names.h"

enum lock_role lock_role_of_access(const struct profile *profile, struct names *names,
				   const struct access *access);
